#include "kernels/fast_conv_filter.h"

#include "kernels/gemm.h"

namespace milrun {
namespace {

/// Transforming along both axes at once: [planes, height taps * width taps].
std::vector<float> tile_filter_matrix(const AxisTransform& height, const AxisTransform& width) {
  const std::vector<double> down = height.filter_matrix(height.taps);
  const std::vector<double> across = width.filter_matrix(width.taps);
  std::vector<float> matrix;
  for (int plane = 0; plane < height.planes * width.planes; ++plane) {
    for (int tap = 0; tap < height.taps * width.taps; ++tap) {
      matrix.push_back(static_cast<float>(down[plane / width.planes * height.taps + tap / width.taps] *
                                          across[plane % width.planes * width.taps + tap % width.taps]));
    }
  }
  return matrix;
}

/// Reorders a panel from [height tap, width tap, channel] to [tap of the phases' filter, phase, channel].
void split_phases(const float* panel, const ConvShape& shape, const FastConvMethod& method, const Plane& out) {
  const WindowAxis& height = method.height.window;
  const WindowAxis& width = method.width.window;
  const int tap_floats = shape.in_channels * kPanelWidth;
  for (int y = 0; y < height.taps; ++y) {
    for (int x = 0; x < width.taps; ++x, panel += tap_floats) {
      const int tap = y / height.stride * method.width.transform.taps + x / width.stride;
      const int phase = y % height.stride * width.stride + x % width.stride;
      std::copy_n(panel, tap_floats, out.at(tap, phase * tap_floats));
    }
  }
}

std::shared_ptr<const Weight> transform_filter(const Weight& filter, const ConvShape& shape,
                                               const FastConvMethod& method, Workers& workers) {
  const WeightFormat format{.groups = method.planes(), .rows = shape.out_channels, .columns = shape.phase_channels()};
  auto result = std::make_shared<Weight>(format);
  std::vector<float> matrix = tile_filter_matrix(method.height.transform, method.width.transform);
  const int taps = method.height.transform.taps * method.width.transform.taps;
  const int row_floats = format.columns * kPanelWidth;
  const size_t panel_floats = size_t{1} * taps * row_floats;
  std::vector<float> scratch(2 * panel_floats * workers.count());

  workers.for_ranges(format.panels_per_group(), int64_t{format.groups} * row_floats * taps, [&](int first, int last, int thread) {
    const Plane phases{scratch.data() + 2 * panel_floats * thread, row_floats};
    for (int panel = first; panel < last; ++panel) {
      split_phases(filter.read_panel(panel, 0, filter.format().columns, phases.at(taps, 0)), shape, method, phases);
      const Plane planes{reinterpret_cast<float*>(result->panel(panel)), format.panels_per_group() * row_floats};
      // A few planes at a time, as their addresses tend to share cache sets.
      for (int plane = 0; plane < format.groups; plane += gemm_tile_rows()) {
        gemm({.left = Plane{matrix.data(), taps}.from(plane, 0),
              .right = {.matrix = phases},
              .out = planes.from(plane, 0),
              .rows = std::min(gemm_tile_rows(), format.groups - plane),
              .depth = taps,
              .columns = row_floats});
      }
    }
  });
  return result;
}

}  // namespace

std::shared_ptr<const Weight> transformed_filter(const Weight& filter, const ConvShape& shape,
                                                 const FastConvMethod& method, Workers& workers) {
  Weight::DerivedKey key;
  for (const TiledAxis& axis : {method.height, method.width}) {
    key.insert(key.end(), {axis.transform.points, axis.window.taps, axis.window.stride});
  }
  return filter.derived(key, [&] { return transform_filter(filter, shape, method, workers); });
}

}  // namespace milrun
