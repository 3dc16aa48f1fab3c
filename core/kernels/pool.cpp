// A window's maximum or sum separates by axis. A stretch of an output row first combines the input rows under it,
// which is a vector loop whatever the number of channels, and then slides along that one combined row.
#include "kernels/pool.h"

#include <limits>

#include "base/dims.h"
#include "kernels/simd.h"

namespace milrun {
namespace {

using simd::F4;

struct PoolMax {
  static constexpr float kEmpty = -std::numeric_limits<float>::infinity();
  MILRUN_INLINE static F4 combine(F4 a, F4 b) { return simd::max(a, b); }
};

struct PoolSum {
  static constexpr float kEmpty = 0;
  MILRUN_INLINE static F4 combine(F4 a, F4 b) { return a + b; }
};

/// The input positions under the windows of some outputs.
struct Covered {
  int first;
  int count;
};

Covered covered_by(const WindowAxis& axis, int first_output, int last_output) {
  const auto inside = [&](int64_t position) { return static_cast<int>(std::clamp<int64_t>(position, 0, axis.input)); };
  const int first = inside(int64_t{first_output} * axis.stride - axis.pad_before);
  return {first, inside(int64_t{last_output - 1} * axis.stride - axis.pad_before + axis.taps) - first};
}

/// Runs of floats to combine: `layers` groups of `count` each. Neither is 0.
struct PoolRuns {
  int count;
  int stride;
  int layers = 1;
  int layer_stride = 0;
};

template <class Rule, class Load>
MILRUN_INLINE F4 combine_taps(const float* from, PoolRuns runs, const Load& load) {
  F4 total = simd::splat(Rule::kEmpty);
  for (int layer = 0; layer < runs.layers; ++layer) {
    for (int tap = 0; tap < runs.count; ++tap) {
      total = Rule::combine(total, load(from + layer * runs.layer_stride + tap * runs.stride));
    }
  }
  return total;
}

template <class Rule>
void combine_runs(const float* from, PoolRuns runs, int length, float scale, float* to) {
  constexpr int kVectors = 4;
  constexpr int kBlock = kVectors * simd::kLanes;
  int at = 0;
  for (; at + kBlock <= length; at += kBlock) {
    const F4 empty = simd::splat(Rule::kEmpty);
    F4 totals[kVectors] = {empty, empty, empty, empty};
    for (int layer = 0; layer < runs.layers; ++layer) {
      for (int tap = 0; tap < runs.count; ++tap) {
        const float* run = from + at + layer * runs.layer_stride + tap * runs.stride;
        for (int i = 0; i < kVectors; ++i) {
          totals[i] = Rule::combine(totals[i], simd::load(run + i * simd::kLanes));
        }
      }
    }
    for (int i = 0; i < kVectors; ++i) {
      simd::store(to + at + i * simd::kLanes, totals[i] * scale);
    }
  }
  if (length < simd::kLanes) {
    const auto load = [length](const float* run) { return simd::load_part(run, length); };
    simd::store_part(to, combine_taps<Rule>(from, runs, load) * scale, length);
    return;
  }
  for (; at < length; at += simd::kLanes) {
    const int start = std::min(at, length - simd::kLanes);
    const auto load = [](const float* run) { return simd::load(run); };
    simd::store(to + start, combine_taps<Rule>(from + start, runs, load) * scale);
  }
}

/// For whole strided windows over fewer channels than lanes: a vector holds four pixels, of at least four.
template <class Rule>
void slide_narrow(const float* from, const WindowAxis& axis, int channels, int pixels, float scale, float* to) {
  const int step = axis.stride * channels;
  const PoolRuns taps{axis.taps, channels};
  const auto load_evens = [](const float* run) {
    return __builtin_shufflevector(simd::load(run), simd::load(run + 3), 0, 2, 5, 7);
  };
  const auto load_spread = [step](const float* run) { return F4{run[0], run[step], run[2 * step], run[3 * step]}; };
  for (int next = 0; next < pixels; next += simd::kLanes) {
    const int pixel = std::min(next, pixels - simd::kLanes);
    const float* window = from + pixel * step;
    if (channels == 1) {
      const F4 total =
          step == 2 ? combine_taps<Rule>(window, taps, load_evens) : combine_taps<Rule>(window, taps, load_spread);
      simd::store(to + pixel, total * scale);
      continue;
    }
    for (int channel = 0; channel < channels; ++channel) {
      const F4 total = combine_taps<Rule>(window + channel, taps, load_spread) * scale;
      for (int lane = 0; lane < simd::kLanes; ++lane) {
        to[(pixel + lane) * channels + channel] = total[lane];
      }
    }
  }
}

/// Outputs `first` to `last` - 1 of one row.
struct PoolStretch {
  int first;
  int last;
  const float* line;  // the combined input row, from `covered.first` on
  Covered covered;
  float rows;  // how many input rows were combined
  float* to;   // the output row
};

template <class Rule>
void slide_along(const PoolSpec& spec, const PoolStretch& stretch) {
  const WindowAxis& axis = spec.window.axes[2];
  const int channels = spec.channels;
  const auto scale_for = [&](int taps) {
    if (spec.kind == PoolKind::MeanOfInside) {
      return 1 / (stretch.rows * static_cast<float>(taps));
    }
    const float window_rows =
        static_cast<float>(spec.window.axes[0].taps) * static_cast<float>(spec.window.axes[1].taps);
    return spec.kind == PoolKind::MeanOfWindow ? 1 / (window_rows * static_cast<float>(axis.taps)) : 1;
  };
  // The first output whose window runs past the input's end.
  const int64_t overhanging = (int64_t{axis.input} + axis.pad_before - axis.taps) / axis.stride + 1;
  for (int output = stretch.first; output < stretch.last;) {
    const Covered taps = covered_by(axis, output, output + 1);
    const bool is_whole = taps.count == axis.taps;
    const int pixels = is_whole ? static_cast<int>(std::min<int64_t>(overhanging, stretch.last)) - output : 1;
    float* to = stretch.to + output * channels;
    output += pixels;
    if (taps.count == 0) {
      std::fill_n(to, channels, Rule::kEmpty);
      continue;
    }
    const float* from = stretch.line + (taps.first - stretch.covered.first) * channels;
    const float scale = scale_for(taps.count);
    if (axis.stride == 1) {
      combine_runs<Rule>(from, {taps.count, channels}, pixels * channels, scale, to);
    } else if (channels < simd::kLanes && pixels >= simd::kLanes) {
      slide_narrow<Rule>(from, axis, channels, pixels, scale, to);
    } else {
      for (int i = 0; i < pixels; ++i) {
        combine_runs<Rule>(from + i * axis.stride * channels, {taps.count, channels}, channels, scale,
                           to + i * channels);
      }
    }
  }
}

/// Enough outputs that the combined row fills a good part of the L1 cache, and that overlaps are a small share.
int stretch_length(const PoolSpec& spec) {
  constexpr int kLineWords = 4096;
  const WindowAxis& axis = spec.window.axes[2];
  return std::clamp(std::max(kLineWords / spec.channels, axis.taps) / axis.stride, 1, axis.output);
}

template <class Rule>
void pool_by(const PoolSpec& spec, const float* source, float* result, const Scratch& scratch, Workers& workers) {
  const WindowAxis& depth = spec.window.axes[0];
  const WindowAxis& height = spec.window.axes[1];
  const WindowAxis& width = spec.window.axes[2];
  const int length = stretch_length(spec);
  const int stretches = ceil_div(width.output, length);
  const int row_words = width.input * spec.channels;
  const int64_t taps_read = int64_t{std::min(depth.taps, depth.input)} * std::min(height.taps, height.input) +
                            std::min(width.taps, width.input);
  const int items = spec.planes * depth.output * height.output * stretches;
  scratch.for_ranges(workers, items, taps_read * length * spec.channels, [&](int first, int last, void* block) {
    for (int item = first; item < last; ++item) {
      const int row = item / stretches;
      const int slab = row / height.output;
      const Covered layers = covered_by(depth, slab % depth.output, slab % depth.output + 1);
      const Covered rows = covered_by(height, row % height.output, row % height.output + 1);
      const int start = item % stretches * length;
      const int end = std::min(start + length, width.output);
      const Covered columns = covered_by(width, start, end);
      float* to = result + row * width.output * spec.channels;
      if (layers.count == 0 || rows.count == 0 || columns.count == 0) {
        std::fill(to + start * spec.channels, to + end * spec.channels, Rule::kEmpty);
        continue;
      }
      const int first_row = (slab / depth.output * depth.input + layers.first) * height.input + rows.first;
      const float* line = source + first_row * row_words + columns.first * spec.channels;
      if (layers.count * rows.count > 1) {
        const PoolRuns runs{rows.count, row_words, layers.count, height.input * row_words};
        combine_runs<Rule>(line, runs, columns.count * spec.channels, 1, static_cast<float*>(block));
        line = static_cast<float*>(block);
      }
      slide_along<Rule>(spec, {start, end, line, columns, static_cast<float>(layers.count * rows.count), to});
    }
  });
}

}  // namespace

int64_t pool_scratch_words(const PoolSpec& spec) {
  const auto& [depth, height, width] = spec.window.axes;
  const int64_t columns = int64_t{stretch_length(spec) - 1} * width.stride + width.taps;
  return depth.taps == 1 && height.taps == 1 ? 0 : std::min<int64_t>(columns, width.input) * spec.channels;
}

void pool(const PoolSpec& spec, const float* source, float* result, const Scratch& scratch, Workers& workers) {
  if (spec.kind == PoolKind::Max) {
    pool_by<PoolMax>(spec, source, result, scratch, workers);
  } else {
    pool_by<PoolSum>(spec, source, result, scratch, workers);
  }
}

}  // namespace milrun
