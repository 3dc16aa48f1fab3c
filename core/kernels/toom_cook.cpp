#include <cmath>

#include "kernels/transform_loop.h"

namespace milrun {
namespace {

using namespace simd;

// Planes are ordered 0, then +p and -p for each of these, then infinity. Powers of two keep the constants exact.
constexpr float kPairPoints[] = {1.0F, 2.0F, 0.5F};

/// The product of (z - p^2) over the first `pairs` points but `skipped`, lowest power first.
constexpr std::array<float, 4> pair_polynomial(int pairs, int skipped) {
  std::array<float, 4> coefficients{1.0F};
  for (int pair = 0; pair < pairs; ++pair) {
    for (int power = 3; power >= 0 && pair != skipped; --power) {
      coefficients[power] = (power > 0 ? coefficients[power - 1] : 0) - coefficients[power] * kPairPoints[pair] * kPairPoints[pair];
    }
  }
  return coefficients;
}

/// Applies that polynomial's coefficients to x[0], x[2], x[4]...
template <int kPairs, int kSkipped>
MILRUN_INLINE F4 apply_pair_polynomial(const F4* x) {
  constexpr auto kCoefficients = pair_polynomial(kPairs, kSkipped);
  constexpr int kDegree = kSkipped < kPairs ? kPairs - 1 : kPairs;
  F4 sum = x[2 * kDegree];
#pragma unroll
  for (int power = 0; power < kDegree; ++power) {
    sum = add_scaled(sum, kCoefficients[power], x[2 * power]);
  }
  return sum;
}

template <int kPairs, int kPair = 0, class Write>
MILRUN_INLINE void write_pairs(const F4* x, Write write) {
  if constexpr (kPair < kPairs) {
    const F4 even = apply_pair_polynomial<kPairs, kPair>(x + 2);
    const F4 odd = apply_pair_polynomial<kPairs, kPair>(x + 1);
    write(2 * kPair + 1, add_scaled(even, kPairPoints[kPair], odd));
    write(2 * kPair + 2, add_scaled(even, -kPairPoints[kPair], odd));
    write_pairs<kPairs, kPair + 1>(x, write);
  }
}

template <int kPairs>
void toom_cook_input(const TransformLines& lines) {
  for_each_line(lines, [](auto read, auto write) {
    constexpr int kPoints = 2 * kPairs + 2;
    F4 x[kPoints];
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
      x[i] = read(i);
    }
    write(0, apply_pair_polynomial<kPairs, kPairs>(x));
    write(kPoints - 1, apply_pair_polynomial<kPairs, kPairs>(x + 1));
    write_pairs<kPairs>(x, write);
  });
}

template <int kPairs, int kOutputs = 2 * kPairs + 1>
void toom_cook_output(const TransformLines& lines, int outputs) {
  if constexpr (kOutputs > 2) {
    if (outputs < kOutputs) {
      return toom_cook_output<kPairs, kOutputs - 1>(lines, outputs);
    }
  }
  for_each_line(lines, [](auto read, auto write) {
    F4 sums[2][kPairs];  // for even and for odd powers
    float powers[kPairs];
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair) {
      sums[0][pair] = read(2 * pair + 1) + read(2 * pair + 2);
      sums[1][pair] = read(2 * pair + 1) - read(2 * pair + 2);
      powers[pair] = 1.0F;
    }
#pragma unroll
    for (int output = 0; output < kOutputs; ++output) {
      F4 y = sums[output % 2][0];
#pragma unroll
      for (int pair = 1; pair < kPairs; ++pair) {
        y = add_scaled(y, powers[pair], sums[output % 2][pair]);
        powers[pair] *= kPairPoints[pair];
      }
      if (output == 0 || output == kOutputs - 1) {
        y += read(output == 0 ? 0 : 2 * kPairs + 1);
      }
      write(output, y);
    }
  });
}

template <int kPairs>
std::vector<double> toom_cook_filter(int taps) {
  std::vector<double> points{0};
  for (int pair = 0; pair < kPairs; ++pair) {
    points.insert(points.end(), {kPairPoints[pair], -kPairPoints[pair]});
  }
  std::vector<double> matrix;
  for (const double point : points) {
    double entry = 1;
    for (const double other : points) {
      entry /= other != point ? point - other : 1;
    }
    for (int tap = 0; tap < taps; ++tap, entry *= point) {
      matrix.push_back(entry);
    }
  }
  matrix.resize(matrix.size() + taps);
  matrix.back() = 1;
  return matrix;
}

template <int kPairs>
AxisTransform toom_cook(int taps) {
  constexpr int kPoints = 2 * kPairs + 2;
  return {.family = AxisTransform::Family::ToomCook,
          .taps = taps,
          .points = kPoints,
          .planes = kPoints,
          .bias_plane = 1,
          .line_cost = kPoints * (2 + kPairs),
          .transform_input = toom_cook_input<kPairs>,
          .transform_output = toom_cook_output<kPairs>,
          .filter_matrix = toom_cook_filter<kPairs>};
}

void copy_lines(const TransformLines& lines) {
  for_each_line(lines, [](auto read, auto write) { write(0, read(0)); });
}

}  // namespace

AxisTransform toom_cook_transform(int pairs, int taps) {
  switch (pairs) {
    case 0:
      return {.transform_input = copy_lines,
              .transform_output = [](const TransformLines& lines, int /*outputs*/) { copy_lines(lines); },
              .filter_matrix = [](int /*taps*/) { return std::vector<double>{1}; }};
    case 1:
      return toom_cook<1>(taps);
    case 2:
      return toom_cook<2>(taps);
    default:
      return toom_cook<3>(taps);
  }
}

}  // namespace milrun
