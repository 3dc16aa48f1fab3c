"""A real picture for the vision models: the palace that scikit-learn ships (by danielbuechele on Flickr, CC BY 2.0)."""

import numpy as np
import torch
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image


def photograph(width: int, height: int) -> Image.Image:
    return ImageOps.fit(Image.fromarray(load_sample_image("china.jpg")), (width, height))


def as_tensor(picture: Image.Image) -> torch.Tensor:
    """[1, 3, height, width], from 0 to 255."""
    return torch.from_numpy(np.array(picture, np.float32)).permute(2, 0, 1).unsqueeze(0).contiguous()


def normalize(pixels: torch.Tensor) -> torch.Tensor:
    """From 0 to 255 to the scale that ImageNet models take."""
    mean = torch.tensor([0.485, 0.456, 0.406]).reshape(1, 3, 1, 1)
    deviation = torch.tensor([0.229, 0.224, 0.225]).reshape(1, 3, 1, 1)
    return (pixels / 255 - mean) / deviation
