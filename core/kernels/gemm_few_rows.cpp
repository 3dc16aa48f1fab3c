#include "kernels/gemm_few_rows.h"

#include "kernels/panel_decoders.h"
#include "kernels/row_loops.h"

namespace milrun {
namespace {

using namespace simd;

constexpr int kMostHalfRows = 3;
constexpr int kMostHalfDepth = 16384;

/// A single row keeps several sums, to hide the latency of each.
template <class Decoder, int kRows>
[[gnu::noinline]] void multiply_panel(const Plane& left, const Weight& weight, int panel, int depth,
                                      PanelColumn* totals) {
  constexpr int kChains = kRows == 1 ? 4 : 4 / kRows;
  constexpr int kUsedChains = sizeof(Decoder) > 2 * sizeof(F4) ? 2 : kChains;  // such a decoder needs the registers
  PanelColumn sums[kRows][kUsedChains] = {};
  const float* rows = left.data;
  const ptrdiff_t stride = left.row_stride;
  for_each_column<Decoder>(weight, panel, 0, depth, [&](int quad, int place, PanelColumn values) {
    for (int row = 0; row < kRows; ++row) {
      const F4 factor = splat((rows + row * stride + quad)[place]);
      PanelColumn& sum = sums[row][place % kUsedChains];
      sum = {mul_add(factor, values.low, sum.low), mul_add(factor, values.high, sum.high)};
    }
  });
  for (int row = 0; row < kRows; ++row) {
    PanelColumn total{};
    for (const PanelColumn& sum : sums[row]) {
      total = {total.low + sum.low, total.high + sum.high};
    }
    totals[row] = total;
  }
}

using PanelFunction = void (*)(const Plane&, const Weight&, int, int, PanelColumn*);

/// out = scale * left * right + start
void multiply_panels(const GemmBlock& block, const Plane& left, PanelFunction multiply, float scale) {
  const Weight& weight = *block.right.weight;
  const int first_panel = block.right.group * weight.format().panels_per_group() + block.first_column / kPanelWidth;
  for (int column = 0; column < block.columns; column += kPanelWidth) {
    PanelColumn totals[kMostHalfRows];
    multiply(left, weight, first_panel + column / kPanelWidth, block.depth, totals);
    for (int row = 0; row < block.rows; ++row) {
      const auto finish = [&](F4 total, int at) {
        const F4 start = block.start.data != nullptr ? load_up_to(block.start.at(row, at), block.columns - at) : F4{};
        store_up_to(block.out.at(row, at), mul_add(total, splat(scale), start), block.columns - at);
      };
      finish(totals[row].low, column);
      if (column + kLanes < block.columns) {
        finish(totals[row].high, column + kLanes);
      }
    }
  }
}

/// Scaling the few rows once saves scaling every weight. The rows take as much of the factor as they have room for.
void multiply_by_halves(const GemmBlock& block) {
  alignas(64) float scaled[kMostHalfRows * kMostHalfDepth];
  const Plane left{scaled, block.depth};
  float largest = 1;
  for (int row = 0; row < block.rows; ++row) {
    const auto larger = [](F4 most, F4 x, auto... /*place*/) { return max(most, abs(x)); };
    const F4 lanes = fold_row(block.left.at(row, 0), block.depth, F4{}, 0.0F, larger, larger);
    largest = std::max({largest, lanes[0], lanes[1], lanes[2], lanes[3]});
  }
  const int half_exponent = block.right.weight->format().half_exponent;
  const int room = std::clamp(253 - (std::bit_cast<int>(largest) >> 23), 0, half_exponent);
  for (int row = 0; row < block.rows; ++row) {
    transform_row(block.left.at(row, 0), left.at(row, 0), block.depth, [&](F4 x) { return x * power_of_two(room); });
  }
  using Decoder = HalfDecoder<false>;
  constexpr PanelFunction kByRows[] = {multiply_panel<Decoder, 1>, multiply_panel<Decoder, 2>,
                                       multiply_panel<Decoder, 3>};
  multiply_panels(block, left, kByRows[block.rows - 1], power_of_two(half_exponent - room));
}

/// One row times columns that each lie along the depth, as a query meets a cache of keys.
void multiply_by_dots(const GemmBlock& block) {
  for (int column = 0; column < block.columns; ++column) {
    const float* right = block.right.matrix.at(0, block.first_column + column);
    const float dot = sum_row(block.left.data, block.depth, 0.0F, [&](F4 sum, F4 left, int at, int lanes) {
      return mul_add(left, load_up_to(right + at, lanes), sum);
    });
    block.out.data[column] = dot + (block.start.data != nullptr ? block.start.data[column] : 0.0F);
  }
}

}  // namespace

bool multiply_few_rows(const GemmBlock& block) {
  const Weight* weight = block.right.weight;
  if (weight != nullptr && weight->format().encoding == WeightEncoding::Float16 && block.rows <= kMostHalfRows &&
      block.depth <= kMostHalfDepth) {
    multiply_by_halves(block);
  } else if (weight != nullptr && block.rows == 1) {
    with_decoder(weight->format().encoding,
                 [&]<class Decoder>() { multiply_panels(block, block.left, multiply_panel<Decoder, 1>, 1); });
  } else if (block.rows == 1 && block.right.matrix.data != nullptr && block.right.matrix.row_stride == 1) {
    multiply_by_dots(block);
  } else {
    return false;
  }
  return true;
}

}  // namespace milrun
