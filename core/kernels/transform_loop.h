#pragma once

#include "kernels/axis_transform.h"
#include "kernels/simd.h"

namespace milrun::simd {

/// Calls body(read, write) on each vector of channels, where read(i) and write(i, value) address one line.
template <class Body>
MILRUN_INLINE void for_each_line(const TransformLines& lines, Body body) {
  const ptrdiff_t in_stride = lines.in_stride;
  const ptrdiff_t out_stride = lines.out_stride;
  for (int line = 0; line < lines.lines; ++line) {
    const float* in = lines.in + line * lines.in_step;
    float* out = lines.out + line * lines.out_step;
#pragma clang loop unroll(disable)
    for (const float* end = in + lines.width; in != end; in += kLanes, out += kLanes) {
      body([&](int i) { return load(in + i * in_stride); }, [&](int i, F4 value) { store(out + i * out_stride, value); });
    }
  }
}

/// factor * x + sum, without the multiplication where the factor, a constant, is 1 or -1.
MILRUN_INLINE F4 add_scaled(F4 sum, float factor, F4 x) {
  if (factor == 1.0F || factor == -1.0F) {
    return factor > 0 ? sum + x : sum - x;
  }
  return mul_add(splat(factor), x, sum);
}

}  // namespace milrun::simd
