// Chooses the short stretches of one voice that a plain embedder hears. All windows share them, so the embedder runs
// about once per second of speech.
#pragma once

#include <vector>

#include "audio/segmentation.h"

namespace milrun::audio {

/// 1.5 s.
constexpr int kCropFrames = 90;

struct Crop {
  /// What is embedded. Neighbours overlap.
  Span heard;
  /// The frames that take this crop's speaker. Neighbours do not overlap.
  Span owned;
};

/// In order of time.
std::vector<Crop> plan_crops(const Segmentation& segmentation);

/// What the windows that hold two crops say about them.
struct Link {
  int earlier = 0;
  int later = 0;
  /// The windows that give both the same slot, and those that do not.
  float same = 0;
  float different = 0;
};

std::vector<Link> link_crops(const Segmentation& segmentation, std::span<const Crop> crops);

}  // namespace milrun::audio
