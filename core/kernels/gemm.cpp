#include "kernels/gemm.h"

#include <array>

#include "kernels/panel_decoders.h"
#include "kernels/row_loops.h"

namespace milrun {
namespace {

using namespace simd;

// V8 gives a loop 14 vector registers at most, and a separate multiply needs one of them.
constexpr int kTileRows = kHasFusedMultiplyAdd ? 6 : 4;
// Up to this many rows, decoding a panel into memory costs more than decoding it in the product's own loop.
constexpr int kFewRows = 3;
constexpr int kMostDepth = 1024;

alignas(16) constexpr float kZeros[kPanelWidth] = {};

/// One panel's share of a product. `start` and `out` are kPanelWidth wide.
struct Tile {
  const float* left;
  ptrdiff_t left_stride;
  const float* start;
  ptrdiff_t start_stride;
  float* out;
  ptrdiff_t out_stride;
};

/// Unrolling the loop, or widening the tile, makes V8 spill.
template <int kRows>
[[gnu::noinline]] void multiply_tile(const Tile& tile, const float* panel, ptrdiff_t panel_stride, int depth) {
  PanelColumn sums[kRows];
  for (int row = 0; row < kRows; ++row) {
    sums[row] = {load(tile.start + row * tile.start_stride), load(tile.start + row * tile.start_stride + kLanes)};
  }
  const float* left = tile.left;
  const ptrdiff_t left_stride = tile.left_stride;
#pragma clang loop unroll(disable)
  for (const float* end = left + depth; left != end; ++left, panel += panel_stride) {
    const F4 low = load(panel);
    const F4 high = load(panel + kLanes);
    for (int row = 0; row < kRows; ++row) {
      const F4 factor = splat(left[row * left_stride]);
      sums[row] = {mul_add(factor, low, sums[row].low), mul_add(factor, high, sums[row].high)};
    }
  }
  float* out = tile.out;
  for (int row = 0; row < kRows; ++row, out += tile.out_stride) {
    store(out, sums[row].low);
    store(out + kLanes, sums[row].high);
  }
}

/// Reads the weight as it is stored. A single row keeps several sums, to hide the latency of each.
template <class Decoder, int kRows>
[[gnu::noinline]] void multiply_few_rows(const Tile& tile, const Weight& weight, int panel, int first, int depth) {
  constexpr bool kIsPlain = std::is_same_v<Decoder, Float32Decoder>;
  constexpr int kChains = kRows == 1 ? (kIsPlain ? 4 : 2) : 1;
  PanelColumn sums[kRows][kChains] = {};
  const float* left = tile.left;
  const ptrdiff_t left_stride = tile.left_stride;
  for_each_column<Decoder>(weight, panel, first, depth, [&](int quad, int place, PanelColumn values) {
    for (int row = 0; row < kRows; ++row) {
      const F4 factor = splat((left + row * left_stride + quad)[place]);
      PanelColumn& sum = sums[row][place % kChains];
      sum = {mul_add(factor, values.low, sum.low), mul_add(factor, values.high, sum.high)};
    }
  });
  for (int row = 0; row < kRows; ++row) {
    PanelColumn total = {load(tile.start + row * tile.start_stride), load(tile.start + row * tile.start_stride + kLanes)};
    for (const PanelColumn& sum : sums[row]) {
      total = {total.low + sum.low, total.high + sum.high};
    }
    store(tile.out + row * tile.out_stride, total.low);
    store(tile.out + row * tile.out_stride + kLanes, total.high);
  }
}

using TileFunction = void (*)(const Tile&, const float*, ptrdiff_t, int);
constexpr TileFunction kTileFunctions[] = {nullptr,          multiply_tile<1>, multiply_tile<2>, multiply_tile<3>,
                                           multiply_tile<4>, multiply_tile<5>, multiply_tile<6>};

using FewRowsFunction = void (*)(const Tile&, const Weight&, int, int, int);

FewRowsFunction few_rows_function(const Weight* weight, int rows) {
  FewRowsFunction function = nullptr;
  if (weight != nullptr && rows <= kFewRows) {
    with_decoder(weight->format().encoding, [&]<class Decoder>() {
      if (rows == 1) {
        function = multiply_few_rows<Decoder, 1>;
      } else if constexpr (std::is_same_v<Decoder, Float16Decoder>) {
        function = rows == 2 ? multiply_few_rows<Decoder, 2> : multiply_few_rows<Decoder, 3>;
      }
    });
  }
  return function;
}

/// Runs `multiply` on a tile whose last panel is cut short, by way of a full-width copy.
template <class Multiply>
void multiply_narrow_tile(const Tile& tile, int rows, int columns, Multiply multiply) {
  alignas(16) float padded[kTileRows][kPanelWidth] = {};
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      padded[row][column] = tile.start[row * tile.start_stride + column];
    }
  }
  multiply(Tile{tile.left, tile.left_stride, padded[0], kPanelWidth, padded[0], kPanelWidth});
  copy_plane({padded[0], kPanelWidth}, {tile.out, static_cast<int>(tile.out_stride)}, rows, columns);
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

/// Depths `first` to `first + depth - 1` of one panel, as rows of kPanelWidth floats.
Plane right_panel(const GemmBlock& block, int column, int first, int depth, float* scratch) {
  const RightOperand& right = block.right;
  if (right.weight != nullptr) {
    const int panel = right.group * right.weight->format().panels_per_group() + column / kPanelWidth;
    return {const_cast<float*>(right.weight->read_panel(panel, first, depth, scratch)), kPanelWidth};
  }
  const int width = std::min(kPanelWidth, block.first_column + block.columns - column);
  if (width == kPanelWidth && right.matrix.column_stride == 1 && block.rows <= 2 * kTileRows) {
    return right.matrix.from(first, column);
  }
  if (width < kPanelWidth) {
    std::fill_n(scratch, depth * kPanelWidth, 0.0F);
  }
  copy_plane(right.matrix.from(first, column), {scratch, kPanelWidth}, depth, width);
  return {scratch, kPanelWidth};
}

void multiply_depths(const GemmBlock& block, int first, int depth, const Plane& start) {
  alignas(64) float scratch[kMostDepth * kPanelWidth];
  const Weight* weight = block.right.weight;
  const FewRowsFunction few_rows = few_rows_function(weight, block.rows);
  const int first_panel =
      few_rows != nullptr ? block.right.group * weight->format().panels_per_group() + block.first_column / kPanelWidth : 0;
  // Tiles of nearly equal height, because a short one is bound by latency.
  const int tiles = ceil_div(block.rows, kTileRows);
  const int short_rows = block.rows / tiles;
  const int tall_tiles = block.rows % tiles;

  for (int column = 0; column < block.columns; column += kPanelWidth) {
    const Plane panel = few_rows != nullptr ? Plane{} : right_panel(block, block.first_column + column, first, depth, scratch);
    Tile tile{block.left.data + first, block.left.row_stride, kZeros, 0, block.out.data + column, block.out.row_stride};
    if (start.data != nullptr) {
      tile.start = start.data + column;
      tile.start_stride = start.row_stride;
    }
    for (int index = 0; index < tiles; ++index) {
      const int rows = short_rows + (index < tall_tiles ? 1 : 0);
      const auto multiply = [&](const Tile& whole) {
        if (few_rows != nullptr) {
          few_rows(whole, *weight, first_panel + column / kPanelWidth, first, depth);
        } else {
          kTileFunctions[rows](whole, panel.data, panel.row_stride, depth);
        }
      };
      if (column + kPanelWidth <= block.columns) {
        multiply(tile);
      } else {
        multiply_narrow_tile(tile, rows, block.columns - column, multiply);
      }
      tile.left += rows * tile.left_stride;
      tile.start += rows * tile.start_stride;
      tile.out += rows * tile.out_stride;
    }
  }
}

}  // namespace

int gemm_tile_rows() { return kTileRows; }

void gemm(const GemmBlock& block) {
  if (block.depth == 0) {
    const Plane zeros{const_cast<float*>(kZeros), 0, 0};
    copy_plane(block.start.data != nullptr ? block.start : zeros, block.out, block.rows, block.columns);
    return;
  }
  if (block.rows == 1 && block.right.weight == nullptr && block.right.matrix.row_stride == 1) {
    multiply_by_dots(block);
    return;
  }
  // A few rows are bound by memory, which is fastest read straight through.
  const bool streams = few_rows_function(block.right.weight, block.rows) != nullptr;
  const int piece = streams ? block.depth : round_up(ceil_div(block.depth, ceil_div(block.depth, kMostDepth)), kQuad);
  for (int first = 0; first < block.depth; first += piece) {
    multiply_depths(block, first, std::min(piece, block.depth - first), first == 0 ? block.start : block.out);
  }
}

}  // namespace milrun
