// What the segmenter says about a recording: 10 s windows, 1 s apart, each with up to three speakers of its own.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace milrun::audio {

constexpr int kSampleRate = 16000;
constexpr int kWindowFrames = 589;
constexpr int kFrameSamples = 270;
/// A window's speakers. The same person may have any slot in the next window.
constexpr int kSlots = 3;

/// Frames of the recording, without `end`.
struct Span {
  int begin = 0;
  int end = 0;
  int size() const { return end - begin; }
};

/// From [frames, 7] scores of nobody, A, B, C, AB, AC and BC to a set of slots per frame, one bit each.
std::vector<uint8_t> slots_from_powerset(std::span<const float> scores);
/// The same from [frames, 3] zeros and ones.
std::vector<uint8_t> slots_from_flags(std::span<const float> flags);

class Segmentation {
 public:
  /// `slots` holds [windows, 589] sets.
  Segmentation(std::vector<uint8_t> slots, int64_t samples);

  int windows() const { return static_cast<int>(slots_.size() / kWindowFrames); }
  int frames() const { return static_cast<int>(counts_.size()); }
  /// The frames of the recording that a window covers.
  Span extent(int window) const;
  /// `frame` counts from the recording's start, and lies in the window's extent.
  unsigned slots_at(int window, int frame) const {
    return slots_[static_cast<size_t>(window) * kWindowFrames + frame - first_frame(window)];
  }
  /// How much a window's opinion of a frame counts. It is poor near the window's ends, where context is missing.
  static float weight(int window, int frame);
  /// How many speak at once, from 0 to 2, by the vote of the windows.
  int count(int frame) const { return counts_[frame]; }
  /// The longest spans in which from `least` to `most` speak.
  std::vector<Span> spans_with(int least, int most) const;

  /// Where a frame starts. Frame 0 starts with the recording, and frame `frames()` at its end.
  int64_t sample_at(int frame) const;

 private:
  static int first_frame(int window);

  std::vector<uint8_t> slots_;
  int64_t samples_;
  std::vector<uint8_t> counts_;
};

/// The longest spans of frames, from 0 to `frames`, for which `holds(frame)`.
template <class Predicate>
std::vector<Span> spans_where(int frames, Predicate holds) {
  std::vector<Span> spans;
  for (int frame = 0; frame < frames; ++frame) {
    if (holds(frame)) {
      if (spans.empty() || spans.back().end != frame) {
        spans.push_back({frame, frame});
      }
      ++spans.back().end;
    }
  }
  return spans;
}

}  // namespace milrun::audio
