#include "audio/mel.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "audio/spectrum.h"

namespace milrun::audio {
namespace {

// Slaney's scale is linear up to a knee and logarithmic above it.
constexpr double kKneeHz = 1000;
constexpr double kKneeMel = 15;
constexpr double kMelsPerStep = 27;
constexpr double kStepRatio = 6.4;

double to_mel(double hz) {
  return hz < kKneeHz ? hz * kKneeMel / kKneeHz
                      : kKneeMel + kMelsPerStep * std::log(hz / kKneeHz) / std::log(kStepRatio);
}

double to_hz(double mel) {
  return mel < kKneeMel ? mel * kKneeHz / kKneeMel : kKneeHz * std::pow(kStepRatio, (mel - kKneeMel) / kMelsPerStep);
}

/// Mirrors the samples about their first and last, as often as it takes to reach `index`.
float mirrored(std::span<const float> samples, int64_t index) {
  const int64_t count = std::ssize(samples);
  if (index < 0 || index >= count) {
    const int64_t period = std::max<int64_t>(2 * (count - 1), 1);
    index = std::abs(index) % period;
    index = std::min(index, period - index);
  }
  return samples[index];
}

}  // namespace

std::vector<float> log_mel(std::span<const float> samples, const MelSettings& settings) {
  const int size = settings.fft_size;
  const int64_t spare = std::ssize(samples) + 2 * settings.padding - size;
  if (samples.empty() || spare < 0) {
    return {};
  }
  const int64_t frames = spare / settings.hop + 1;
  std::vector<double> edges =
      evenly_spaced(to_mel(settings.lowest_hz), to_mel(settings.highest_hz), settings.bands + 2);
  std::ranges::transform(edges, edges.begin(), to_hz);
  const TriangleFilters filters(edges, evenly_spaced(0, settings.sample_rate / 2.0, size / 2 + 1));
  const std::vector<double> window = cosine_window(size, size, 0.5);
  const double log_of_base = std::log(settings.log_base);

  PowerSpectrum spectrum(size);
  std::vector<double> frame(size);
  std::vector<float> mel(settings.bands * frames);
  for (int64_t t = 0; t < frames; ++t) {
    for (int i = 0; i < size; ++i) {
      frame[i] = window[i] * mirrored(samples, t * settings.hop - settings.padding + i);
    }
    const std::span<double> magnitudes = spectrum.of(frame);
    for (double& bin : magnitudes) {
      bin = std::sqrt(bin + settings.power_offset);
    }
    for (int band = 0; band < settings.bands; ++band) {
      const double level = filters.apply(band, magnitudes) * 2 / (edges[band + 2] - edges[band]);
      mel[band * frames + t] = static_cast<float>(std::log(std::max(level, settings.floor)) / log_of_base);
    }
  }
  return mel;
}

}  // namespace milrun::audio
