#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace milrun::audio {

constexpr int kFbankBands = 80;

enum class FbankStyle : uint8_t {
  Povey,    // Kaldi's own window, on samples from -1 to 1
  Hamming,  // on samples scaled to 16 bits
};

/// Kaldi's filter bank features of 16 kHz samples, 25 ms every 10 ms, less each band's mean, as [frames, 80].
/// Too few samples for `frames` give their features over and over, which suits an embedder better than padding.
std::vector<float> fbank(std::span<const float> samples, FbankStyle style, int frames);

}  // namespace milrun::audio
