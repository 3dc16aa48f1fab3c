// The planes of an N-point transform are bin 0, bin N/2, and then for each bin a + bi between them a + b, a and b.
#include <cmath>
#include <numbers>

#include "kernels/transform_loop.h"

namespace milrun {
namespace {

using namespace simd;

/// cos(2 pi k / n) for angles up to a quarter turn.
consteval float cosine_of_turn(int k, int n) {
  const double angle = 2 * std::numbers::pi * k / n;
  double sum = 0;
  double term = 1;
  for (int order = 2; order < 30; order += 2) {
    sum += term;
    term *= -angle * angle / (order * (order - 1));
  }
  return static_cast<float>(sum);
}

template <int N>
struct HalfSpectrum {
  F4 real[N / 2 + 1];
  F4 imaginary[N / 2 + 1];  // the first and last are zero, and are never read
};

/// Calls visit.operator()<k>(cosine, sine) for each k between 0 and N / 4.
template <int N, int K = 1, class Visit>
MILRUN_INLINE void for_each_twiddle(Visit visit) {
  if constexpr (K < N / 4) {
    visit.template operator()<K>(cosine_of_turn(K, N), cosine_of_turn(N / 4 - K, N));
    for_each_twiddle<N, K + 1>(visit);
  }
}

/// Of the points first, first + step...
template <int N, class Read>
MILRUN_INLINE HalfSpectrum<N> forward(Read read, int first, int step) {
  HalfSpectrum<N> x;
  if constexpr (N == 2) {
    const F4 a = read(first);
    const F4 b = read(first + step);
    x.real[0] = a + b;
    x.real[1] = a - b;
  } else {
    const HalfSpectrum<N / 2> even = forward<N / 2>(read, first, 2 * step);
    const HalfSpectrum<N / 2> odd = forward<N / 2>(read, first + step, 2 * step);
    x.real[0] = even.real[0] + odd.real[0];
    x.real[N / 2] = even.real[0] - odd.real[0];
    x.real[N / 4] = even.real[N / 4];
    x.imaginary[N / 4] = -odd.real[N / 4];
    for_each_twiddle<N>([&]<int K>(float cosine, float sine) __attribute__((always_inline)) {
      const F4 real = mul_add(odd.real[K], splat(cosine), odd.imaginary[K] * sine);
      const F4 imaginary = mul_add(odd.imaginary[K], splat(cosine), odd.real[K] * -sine);
      x.real[K] = even.real[K] + real;
      x.imaginary[K] = even.imaginary[K] + imaginary;
      x.real[N / 2 - K] = even.real[K] - real;
      x.imaginary[N / 2 - K] = imaginary - even.imaginary[K];
    });
  }
  return x;
}

/// Undoes forward(), but for a factor of N.
template <int N, class Write>
MILRUN_INLINE void backward(const HalfSpectrum<N>& x, Write write, int first, int step) {
  if constexpr (N == 2) {
    write(first, x.real[0] + x.real[1]);
    write(first + step, x.real[0] - x.real[1]);
  } else {
    HalfSpectrum<N / 2> even;
    HalfSpectrum<N / 2> odd;
    even.real[0] = x.real[0] + x.real[N / 2];
    odd.real[0] = x.real[0] - x.real[N / 2];
    even.real[N / 4] = x.real[N / 4] + x.real[N / 4];
    odd.real[N / 4] = -(x.imaginary[N / 4] + x.imaginary[N / 4]);
    for_each_twiddle<N>([&]<int K>(float cosine, float sine) __attribute__((always_inline)) {
      even.real[K] = x.real[K] + x.real[N / 2 - K];
      even.imaginary[K] = x.imaginary[K] - x.imaginary[N / 2 - K];
      const F4 real = x.real[K] - x.real[N / 2 - K];
      const F4 imaginary = x.imaginary[K] + x.imaginary[N / 2 - K];
      odd.real[K] = mul_add(real, splat(cosine), imaginary * -sine);
      odd.imaginary[K] = mul_add(imaginary, splat(cosine), real * sine);
    });
    backward<N / 2>(even, write, first, 2 * step);
    backward<N / 2>(odd, write, first + step, 2 * step);
  }
}

template <int N>
void fourier_input(const TransformLines& lines) {
  for_each_line(lines, [](auto read, auto write) __attribute__((always_inline)) {
    const HalfSpectrum<N> x = forward<N>(read, 0, 1);
    write(0, x.real[0]);
    write(1, x.real[N / 2]);
#pragma unroll
    for (int bin = 1; bin < N / 2; ++bin) {
      write(3 * bin - 1, x.real[bin] + x.imaginary[bin]);
      write(3 * bin, x.real[bin]);
      write(3 * bin + 1, x.imaginary[bin]);
    }
  });
}

template <int N>
void fourier_output(const TransformLines& lines, int outputs) {
  for_each_line(lines, [outputs](auto read, auto write) __attribute__((always_inline)) {
    HalfSpectrum<N> x;
    x.real[0] = read(0);
    x.real[N / 2] = read(1);
#pragma unroll
    for (int bin = 1; bin < N / 2; ++bin) {
      const F4 shared = read(3 * bin - 1);
      x.real[bin] = shared - read(3 * bin + 1);
      x.imaginary[bin] = shared + read(3 * bin);
    }
    // The last taps - 1 results have wrapped around.
    const auto write_valid = [&](int i, F4 value) {
      if (i < N / 4 || i < outputs) {
        write(i, value);
      }
    };
    backward<N>(x, write_valid, 0, 1);
  });
}

/// A correlation multiplies each bin by the filter's conjugate, c + di. The planes hold c, d - c and c + d.
template <int N>
std::vector<double> fourier_filter(int taps) {
  std::vector<double> matrix(static_cast<size_t>(3 * N / 2 - 1) * taps);
  for (int tap = 0; tap < taps; ++tap) {
    matrix[tap] = 1.0 / N;
    matrix[taps + tap] = (tap % 2 == 0 ? 1.0 : -1.0) / N;
    for (int bin = 1; bin < N / 2; ++bin) {
      const double angle = 2 * std::numbers::pi * bin * tap / N;
      const double c = std::cos(angle) / N;
      const double d = std::sin(angle) / N;
      matrix[(3 * bin - 1) * taps + tap] = c;
      matrix[3 * bin * taps + tap] = d - c;
      matrix[(3 * bin + 1) * taps + tap] = c + d;
    }
  }
  return matrix;
}

template <int N>
AxisTransform fourier(int taps) {
  return {.family = AxisTransform::Family::Fourier,
          .taps = taps,
          .points = N,
          .planes = 3 * N / 2 - 1,
          .line_cost = N * 3 * (std::bit_width(unsigned{N}) - 1),
          .transform_input = fourier_input<N>,
          .transform_output = fourier_output<N>,
          .filter_matrix = fourier_filter<N>};
}

}  // namespace

AxisTransform fourier_transform(int points, int taps) {
  if (points == 16) {
    return fourier<16>(taps);
  }
  return points == 32 ? fourier<32>(taps) : fourier<64>(taps);
}

}  // namespace milrun
