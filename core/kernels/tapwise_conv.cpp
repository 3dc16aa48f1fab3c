#include "kernels/depthwise.h"

#include "kernels/simd.h"
#include "kernels/window_rows.h"

namespace milrun {
namespace {

using namespace simd;

/// One tap that lies inside the input for a whole run of output pixels.
struct Tap {
  const float* input;  // under the run's first pixel
  const float* filter;
};

/// `start` has a row stride of 0 for a bias, and is `out` when earlier taps have been added already.
struct PixelRun {
  const Tap* taps;
  int tap_count;
  ptrdiff_t input_step;
  Plane start;
  Plane out;
};

/// Several pixels share each load of the filter.
template <int kPixels, int kVectors>
MILRUN_INLINE void convolve_pixels(const PixelRun& run, int pixel, int channel, int lanes) {
  F4 sums[kPixels][kVectors];
  for (int p = 0; p < kPixels; ++p) {
    for (int v = 0; v < kVectors; ++v) {
      sums[p][v] = load_up_to(run.start.data + ptrdiff_t{pixel + p} * run.start.row_stride + channel + v * kLanes, lanes);
    }
  }
  const ptrdiff_t step = run.input_step;
  const ptrdiff_t offset = pixel * step + channel;
#pragma clang loop unroll(disable)
  for (const Tap *tap = run.taps, *end = tap + run.tap_count; tap != end; ++tap) {
    for (int v = 0; v < kVectors; ++v) {
      const F4 weight = load_up_to(tap->filter + channel + v * kLanes, lanes);
      for (int p = 0; p < kPixels; ++p) {
        sums[p][v] = mul_add(load_up_to(tap->input + offset + p * step + v * kLanes, lanes), weight, sums[p][v]);
      }
    }
  }
  for (int p = 0; p < kPixels; ++p) {
    for (int v = 0; v < kVectors; ++v) {
      store_up_to(run.out.data + ptrdiff_t{pixel + p} * run.out.row_stride + channel + v * kLanes, sums[p][v], lanes);
    }
  }
}

template <int kPixels, int kVectors>
[[gnu::noinline]] void convolve_channels(const PixelRun& run, int pixel, int channels) {
  int channel = 0;
  for (; channel + kVectors * kLanes <= channels; channel += kVectors * kLanes) {
    convolve_pixels<kPixels, kVectors>(run, pixel, channel, kLanes);
  }
  for (; channel < channels; channel += kLanes) {
    convolve_pixels<kPixels, 1>(run, pixel, channel, channels - channel);
  }
}

void convolve_run(const PixelRun& run, int pixels, int channels) {
  int pixel = 0;
  for (; pixel + 3 <= pixels; pixel += 3) {
    convolve_channels<3, 2>(run, pixel, channels);
  }
  for (; pixel < pixels; ++pixel) {
    convolve_channels<1, 4>(run, pixel, channels);
  }
}

class DepthwiseKernel final : public Kernel {
 public:
  DepthwiseKernel(const WindowGeometry& window, const Dims& shape, int in_stride, Formula epilogue, const Stack& out)
      : window_(window), shape_(shape), in_stride_(in_stride), epilogue_(std::move(epilogue)), out_(out) {}

  const char* name() const override { return "conv_depthwise"; }

  void run(const KernelCall& call) const override {
    const int channels = shape_[1];
    const int block = ceil_div(8 * ElementEvaluator::kChunk, channels);
    const OperandPlanes operands = epilogue_.planes(call.operands, shape_, 0);
    const Plane out = out_.plane(call.outputs[0], shape_, 0);
    const int64_t pixel_work = int64_t{channels} * (window_.taps() + epilogue_.evaluator.work());
    call.workers.for_ranges(shape_[0], pixel_work, [&](int first, int last, int /*thread*/) {
      PixelCursor cursor(window_, first);
      int finished = first;
      for (int pixel = first; pixel < last;) {
        const int count = std::min({run_length(cursor.at[2]), last - pixel, round_up(block, 3)});
        convolve(call, cursor, count, out.from(pixel, 0));
        cursor.advance(window_, count);
        pixel += count;
        if (pixel - finished >= block || pixel == last) {
          epilogue_.evaluator.evaluate(operands, finished, 0, pixel - finished, channels, out.from(finished, 0));
          finished = pixel;
        }
      }
    });
  }

 private:
  /// How many pixels from `x` on have the same taps inside the input.
  int run_length(int x) const {
    const WindowAxis& width = window_.axes[2];
    const int room = width.input - width.position(x, width.taps - 1);
    return width.position(x, 0) < 0 || room <= 0 ? 1 : std::min(ceil_div(room, width.stride), width.output - x);
  }

  void convolve(const KernelCall& call, const PixelCursor& cursor, int pixels, const Plane& out) const {
    constexpr int kTapsAtOnce = 64;
    const auto& [depth, height, width] = window_.axes;
    const int channels = shape_[1];
    std::array<Tap, kTapsAtOnce> taps;
    PixelRun run{taps.data(), 0, pixels > 1 ? ptrdiff_t{in_stride_} * width.stride : 0, {call.inputs[2], 0}, out};
    for (int line_tap = 0; line_tap < depth.taps * height.taps; ++line_tap) {
      const int line = cursor.input_line(window_, line_tap / height.taps, line_tap % height.taps);
      for (int tap = 0; tap < width.taps && line >= 0; ++tap) {
        const int x = width.position(cursor.at[2], tap);
        if (!width.contains(x)) {
          continue;
        }
        if (run.tap_count == kTapsAtOnce) {
          convolve_run(run, pixels, channels);
          run.tap_count = 0;
          run.start = out;
        }
        taps[run.tap_count++] = {call.inputs[0] + ptrdiff_t{line + x} * in_stride_,
                                 call.inputs[1] + (line_tap * width.taps + tap) * channels};
      }
    }
    convolve_run(run, pixels, channels);
  }

  WindowGeometry window_;
  Dims shape_;
  int in_stride_;
  Formula epilogue_;
  Stack out_;
};

}  // namespace

std::unique_ptr<Kernel> make_depthwise_kernel(const WindowGeometry& window, const Dims& shape, int in_stride,
                                              Formula epilogue, const Stack& out) {
  return std::make_unique<DepthwiseKernel>(window, shape, in_stride, std::move(epilogue), out);
}

}  // namespace milrun
