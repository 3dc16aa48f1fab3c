#pragma once

#include <memory>

#include "kernels/kernel.h"
#include "kernels/strided.h"
#include "kernels/window_geometry.h"

namespace milrun {

/// Convolves each channel with a filter of its own. The inputs are the pixels, with `in_stride` floats between them,
/// a dense [taps, channels] filter and a bias. `shape` is the output's: [pixels, channels].
std::unique_ptr<Kernel> make_depthwise_kernel(const WindowGeometry& window, const Dims& shape, int in_stride,
                                              Formula epilogue, const Stack& out);

}  // namespace milrun
