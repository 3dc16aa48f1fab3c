#include "audio/vectors.h"

#include <cmath>

namespace milrun::audio {

float dot(std::span<const float> a, std::span<const float> b) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

void add_to(Vector& sum, std::span<const float> values, float weight) {
  sum.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    sum[i] += weight * values[i];
  }
}

bool normalize(Vector& values) {
  const float length = std::sqrt(dot(values, values));
  if (!std::isnormal(length)) {
    return false;
  }
  for (float& value : values) {
    value /= length;
  }
  return true;
}

}  // namespace milrun::audio
