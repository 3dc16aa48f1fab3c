#pragma once

#include <span>
#include <vector>

namespace milrun::audio {

struct MelSettings {
  int sample_rate = 0;
  /// Also the length of the periodic Hann window.
  int fft_size = 0;
  int hop = 0;
  /// Samples mirrored at each end.
  int padding = 0;
  int bands = 0;
  double lowest_hz = 0;
  double highest_hz = 0;
  /// Added to each bin's power before its square root.
  double power_offset = 0;
  /// The least value whose logarithm is taken.
  double floor = 0;
  double log_base = 0;
};

/// The log-mel spectrogram of the magnitudes, with Slaney's scale and filters of equal area, as [bands, frames].
std::vector<float> log_mel(std::span<const float> samples, const MelSettings& settings);

}  // namespace milrun::audio
