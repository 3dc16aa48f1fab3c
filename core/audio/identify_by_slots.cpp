#include <algorithm>
#include <cmath>

#include "audio/groups.h"
#include "audio/identify.h"

namespace milrun::audio {
namespace {

constexpr float kLargestDistance = 0.7045654963945799F;
constexpr int kLeastMembers = 12;
/// The embedder pools about every fifth frame, and needs two for a deviation.
constexpr int kLeastMaskFrames = 10;
/// Only slots with this share of clean speech form clusters.
constexpr float kLeastCleanShare = 0.2F;
constexpr size_t kMostClustered = 1500;

struct SlotFrames {
  int active = 0;
  int alone = 0;
};

SlotFrames count_frames(const Segmentation& segmentation, int window, int slot) {
  const Span extent = segmentation.extent(window);
  SlotFrames frames;
  for (int frame = extent.begin; frame < extent.end; ++frame) {
    const unsigned slots = segmentation.slots_at(window, frame);
    frames.active += static_cast<int>((slots >> slot) & 1);
    frames.alone += slots == 1U << slot ? 1 : 0;
  }
  return frames;
}

std::vector<Members> evenly_sampled(const Members& rows) {
  const size_t count = std::min(rows.size(), kMostClustered);
  std::vector<Members> groups;
  for (uint64_t i = 0; i < count; ++i) {
    groups.push_back({rows[i * rows.size() / count]});
  }
  return groups;
}

/// Centroid linkage, less the small clusters. A count out of range is met by Ward's linkage, which keeps no strays.
std::vector<Members> cluster(const std::vector<Members>& rows, std::span<const Vector> vectors, SpeakerCount count) {
  const auto squared_distance = [](const Groups& groups, int a, int b) {
    return groups.mean_dot(a, a) + groups.mean_dot(b, b) - 2 * groups.mean_dot(a, b);
  };
  Groups groups(rows, vectors);
  groups.merge([&](int a, int b) { return -squared_distance(groups, a, b); }, -kLargestDistance * kLargestDistance);
  std::vector<Members> speakers = groups.members();
  const size_t least = std::min<size_t>(std::clamp<size_t>((rows.size() + 5) / 10, 1, kLeastMembers),
                                        std::ranges::max(speakers, {}, &Members::size).size());
  std::erase_if(speakers, [&](const Members& members) { return members.size() < least; });

  const int found = static_cast<int>(speakers.size());
  const int wanted = std::clamp(found, count.least, count.most);
  if (wanted == found) {
    return speakers;
  }
  groups = Groups(wanted < found ? speakers : rows, vectors);
  const auto harmlessness = [&](int a, int b) {
    return -squared_distance(groups, a, b) * groups.size(a) * groups.size(b) / (groups.size(a) + groups.size(b));
  };
  groups.merge(harmlessness, Groups::kAnyLikeness, wanted);
  return groups.members();
}

}  // namespace

std::vector<float> slot_masks(const Segmentation& chunk) {
  std::vector<float> masks;
  for (int window = 0; window < std::min(kChunkWindows, chunk.windows()); ++window) {
    const Span extent = chunk.extent(window);
    for (int slot = 0; slot < kSlots; ++slot) {
      const SlotFrames frames = count_frames(chunk, window, slot);
      if (frames.active < kLeastMaskFrames) {
        continue;
      }
      masks.resize(size_t{kMaskRows} * kMaskFrames);
      const int start = (window * kSlots + slot) * kMaskFrames + window * kWindowFrames / 10;
      // Overlapped speech is better than none.
      const unsigned considered = frames.alone >= kLeastMaskFrames ? ~0U : 1U << slot;
      for (int frame = extent.begin; frame < extent.end; ++frame) {
        masks[start + frame - extent.begin] = (chunk.slots_at(window, frame) & considered) == 1U << slot ? 1 : 0;
      }
    }
  }
  return masks;
}

Identities identify_by_slots(const Segmentation& segmentation, std::span<const float> embeddings, int dimensions,
                             SpeakerCount count) {
  // Empty where unusable.
  std::vector<Vector> vectors(static_cast<size_t>(segmentation.windows()) * kSlots);
  Members usable;
  Members clean;
  for (int row = 0; row < std::ssize(vectors); ++row) {
    const SlotFrames frames = count_frames(segmentation, row / kSlots, row % kSlots);
    const auto values = embeddings.subspan(static_cast<size_t>(row) * dimensions, dimensions);
    if (Vector vector(values.begin(), values.end()); frames.active >= kLeastMaskFrames && normalize(vector)) {
      vectors[row] = std::move(vector);
      usable.push_back(row);
      if (frames.alone > kLeastCleanShare * segmentation.extent(row / kSlots).size()) {
        clean.push_back(row);
      }
    }
  }
  if (usable.empty()) {
    return identify_without_embeddings(segmentation, dimensions, count);
  }
  const std::vector<Members> rows = evenly_sampled(std::ssize(clean) >= count.least ? clean : usable);
  Identities identities{.embeddings = directions(cluster(rows, vectors, count), vectors)};
  for (int window = 0; window < segmentation.windows(); ++window) {
    std::array<Vector, kSlots> scores;
    for (int slot = 0; slot < kSlots; ++slot) {
      if (count_frames(segmentation, window, slot).active > 0) {
        // A slot with no embedding scores the same for all, and takes a speaker that the others leave.
        for (const Vector& speaker : identities.embeddings) {
          scores[slot].push_back(dot(vectors[window * kSlots + slot], speaker));
        }
      }
    }
    identities.windows.push_back(match_slots(scores));
  }
  return identities;
}

}  // namespace milrun::audio
