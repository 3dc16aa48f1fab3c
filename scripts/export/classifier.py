"""ResNet-50 with an image input and a classifier's outputs, for examples/classify.mjs."""

import json
from pathlib import Path

import coremltools as ct
import transformers

from .case import PACKAGE
from .photograph import as_tensor, normalize, photograph
from .torch_case import Wrapper, convert, write_reference


def export(folder: Path) -> None:
    network = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    module = Wrapper(network, lambda image: network(normalize(image)).logits.softmax(-1)[0])
    labels = [network.config.id2label[index] for index in range(network.config.num_labels)]
    picture = photograph(224, 224)
    pixels = as_tensor(picture)
    convert(
        module,
        (pixels,),
        half=True,
        inputs=[ct.ImageType("image", tuple(pixels.shape), color_layout=ct.colorlayout.RGB)],
        classifier_config=ct.ClassifierConfig(labels, predicted_feature_name="label"),
    ).save(str(folder / PACKAGE))

    write_reference(folder, module, {"image": pixels}, "label_probs", half=True)
    picture.save(folder / "picture.png")
    (folder / "expected.json").write_text(json.dumps({"label": labels[int(module(pixels).argmax())]}))
