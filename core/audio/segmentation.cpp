#include "audio/segmentation.h"

#include <algorithm>
#include <array>
#include <bit>

namespace milrun::audio {
namespace {

/// A frame sees 991 samples, and stands for the 270 in their middle.
constexpr int kFrameOffset = 361;
constexpr int kEdgeFrames = 60;

}  // namespace

std::vector<uint8_t> slots_from_powerset(std::span<const float> scores) {
  static constexpr std::array<uint8_t, 7> kClasses{0b000, 0b001, 0b010, 0b100, 0b011, 0b101, 0b110};
  std::vector<uint8_t> slots(scores.size() / kClasses.size());
  for (size_t frame = 0; frame < slots.size(); ++frame) {
    const auto row = scores.subspan(frame * kClasses.size(), kClasses.size());
    slots[frame] = kClasses[std::ranges::max_element(row) - row.begin()];
  }
  return slots;
}

std::vector<uint8_t> slots_from_flags(std::span<const float> flags) {
  std::vector<uint8_t> slots(flags.size() / kSlots);
  for (size_t i = 0; i < slots.size() * kSlots; ++i) {
    slots[i / kSlots] |= (flags[i] > 0.5F ? 1 : 0) << (i % kSlots);
  }
  return slots;
}

Segmentation::Segmentation(std::vector<uint8_t> slots, int64_t samples) : slots_(std::move(slots)), samples_(samples) {
  const int64_t covered = windows() > 0 ? first_frame(windows() - 1) + kWindowFrames : 0;
  counts_.resize(std::clamp<int64_t>((samples - kFrameOffset) / kFrameSamples, 0, covered));
  // Each sum is the weight of the windows that hear at least one, or two, less the weight of the others.
  std::vector<std::array<float, 2>> margins(counts_.size());
  for (int window = 0; window < windows(); ++window) {
    const Span span = extent(window);
    for (int frame = span.begin; frame < span.end; ++frame) {
      const int heard = std::popcount(slots_at(window, frame));
      const float vote = weight(window, frame);
      margins[frame][0] += heard >= 1 ? vote : -vote;
      margins[frame][1] += heard >= 2 ? vote : -vote;
    }
  }
  std::ranges::transform(margins, counts_.begin(), [](auto margin) { return (margin[0] >= 0) + (margin[1] >= 0); });
}

int Segmentation::first_frame(int window) {
  return static_cast<int>((int64_t{window} * kSampleRate + kFrameSamples / 2) / kFrameSamples);
}

Span Segmentation::extent(int window) const {
  const int begin = first_frame(window);
  return {std::min(begin, frames()), std::min(begin + kWindowFrames, frames())};
}

float Segmentation::weight(int window, int frame) {
  const int position = frame - first_frame(window);
  return static_cast<float>(std::min({position + 1, kWindowFrames - position, kEdgeFrames}));
}

std::vector<Span> Segmentation::spans_with(int least, int most) const {
  return spans_where(frames(), [&](int frame) { return count(frame) >= least && count(frame) <= most; });
}

int64_t Segmentation::sample_at(int frame) const {
  if (frame == 0 || frame == frames()) {
    return frame == 0 ? 0 : samples_;
  }
  return kFrameOffset + int64_t{frame} * kFrameSamples;
}

}  // namespace milrun::audio
