#include "audio/fbank.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "audio/spectrum.h"

namespace milrun::audio {
namespace {

constexpr int kFrameSize = 400;
constexpr int kHop = 160;
constexpr int kFftSize = 512;
constexpr double kLowestHz = 20;
constexpr double kHighestHz = 8000;
constexpr double kPreEmphasis = 0.97;
constexpr double kLeastEnergy = std::numeric_limits<float>::epsilon();

double to_mel(double hz) { return 1127 * std::log(1 + hz / 700); }

std::vector<double> window_of(FbankStyle style) {
  std::vector<double> window = cosine_window(kFrameSize, kFrameSize - 1, style == FbankStyle::Povey ? 0.5 : 0.54);
  for (double& weight : window) {
    weight = style == FbankStyle::Povey ? std::pow(weight, 0.85) : weight * 32768;
  }
  return window;
}

/// Unlike a mel spectrogram's, these are triangles on the mel scale.
TriangleFilters kaldi_filters() {
  std::vector<double> positions = evenly_spaced(0, kHighestHz, kFftSize / 2 + 1);
  std::ranges::transform(positions, positions.begin(), to_mel);
  return {evenly_spaced(to_mel(kLowestHz), to_mel(kHighestHz), kFbankBands + 2), positions};
}

}  // namespace

std::vector<float> fbank(std::span<const float> samples, FbankStyle style, int frames) {
  std::vector<float> features(static_cast<size_t>(frames) * kFbankBands);
  if (samples.size() < kFrameSize) {
    return features;
  }
  const size_t heard = std::min<size_t>(frames, (samples.size() - kFrameSize) / kHop + 1);
  const std::vector<double> window = window_of(style);
  const TriangleFilters filters = kaldi_filters();
  PowerSpectrum spectrum(kFftSize);
  std::vector<double> frame(kFftSize);
  std::array<double, kFbankBands> sums{};
  for (size_t t = 0; t < heard; ++t) {
    const std::span<const float> raw = samples.subspan(t * kHop, kFrameSize);
    const double offset = std::accumulate(raw.begin(), raw.end(), 0.0) / kFrameSize;
    for (int i = 0; i < kFrameSize; ++i) {
      frame[i] = window[i] * (raw[i] - offset - kPreEmphasis * (raw[std::max(i - 1, 0)] - offset));
    }
    const std::span<const double> power = spectrum.of(frame);
    for (int band = 0; band < kFbankBands; ++band) {
      const double level = std::log(std::max(filters.apply(band, power), kLeastEnergy));
      features[t * kFbankBands + band] = static_cast<float>(level);
      sums[band] += features[t * kFbankBands + band];
    }
  }
  const size_t computed = heard * kFbankBands;
  for (size_t i = 0; i < features.size(); ++i) {
    features[i] =
        i < computed ? static_cast<float>(features[i] - sums[i % kFbankBands] / heard) : features[i - computed];
  }
  return features;
}

}  // namespace milrun::audio
