#include "pixels.h"

#include <cmath>

#include "base/error.h"

namespace milrun {
namespace {

constexpr int kColors = 3;

int channel_count(ColorLayout color) { return color == ColorLayout::Rgb || color == ColorLayout::Bgr ? kColors : 1; }

/// The plane that holds red (0), green (1) or blue (2).
int plane_of(int component, ColorLayout color) {
  if (channel_count(color) == 1) {
    return 0;
  }
  return color == ColorLayout::Bgr ? kColors - 1 - component : component;
}

/// ITU-R BT.601, in integers so that a grey pixel keeps its value.
float luma(const uint8_t* rgb) { return static_cast<float>(299 * rgb[0] + 587 * rgb[1] + 114 * rgb[2]) / 1000.0F; }

uint8_t to_byte(float value) { return value > 0 ? static_cast<uint8_t>(std::nearbyint(std::min(value, 255.0F))) : 0; }

}  // namespace

int pixel_count(const Tensor& image, ColorLayout color) {
  const Dims& shape = image.shape;
  require(is_float(image.dtype) && shape.size() == 4 && shape[0] == 1 && shape[1] == channel_count(color),
          "an image must be a float tensor of shape [1, ", channel_count(color), ", height, width], not ", shape);
  return shape[2] * shape[3];
}

void pixels_to_planes(const uint8_t* pixels, int pixel_bytes, ColorLayout color, const Tensor& image) {
  const size_t count = pixel_count(image, color);
  const bool is_rgba = pixel_bytes == kRgbaBytes;
  const bool needs_luma = is_rgba && channel_count(color) == 1;
  for (int component = 0; component < channel_count(color); ++component) {
    float* plane = image.floats().data() + count * (is_rgba ? plane_of(component, color) : component);
    for (size_t index = 0; index < count; ++index) {
      const uint8_t* pixel = pixels + index * pixel_bytes;
      plane[index] = needs_luma ? luma(pixel) : static_cast<float>(pixel[component]);
    }
  }
}

void planes_to_rgba(const Tensor& image, ColorLayout color, uint8_t* pixels) {
  const size_t count = pixel_count(image, color);
  std::fill_n(pixels, count * kRgbaBytes, uint8_t{255});
  for (int component = 0; component < kColors; ++component) {
    const float* plane = image.floats().data() + count * plane_of(component, color);
    for (size_t index = 0; index < count; ++index) {
      pixels[index * kRgbaBytes + component] = to_byte(plane[index]);
    }
  }
}

}  // namespace milrun
