#include "audio/crops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <optional>

namespace milrun::audio {
namespace {

constexpr int kLongestStep = 60;
/// A quarter of a second. Less says nothing about a voice.
constexpr int kLeastFrames = 15;
/// Windows place the same change of speaker a few frames apart.
constexpr int kChangeReach = 6;
constexpr float kLeastShareForChange = 0.3F;
constexpr float kLeastShareForPause = 0.15F;

/// The frames at which some windows hear a pause, or one speaker give way to another.
std::vector<int> possible_changes(const Segmentation& segmentation) {
  std::vector<int> voters(segmentation.frames());
  std::vector<int> votes(segmentation.frames());
  std::vector<int> pauses(segmentation.frames());
  for (int window = 0; window < segmentation.windows(); ++window) {
    const Span extent = segmentation.extent(window);
    unsigned last_slot = 0;
    int last_frame = 0;
    for (int frame = extent.begin; frame < extent.end; ++frame) {
      ++voters[frame];
      const unsigned slots = segmentation.slots_at(window, frame);
      pauses[frame] += slots == 0 ? 1 : 0;
      if (!std::has_single_bit(slots)) {
        continue;
      }
      if (last_slot != 0 && slots != last_slot) {
        const int end = std::min(frame + kChangeReach, segmentation.frames());
        for (int near = std::max(last_frame - kChangeReach, 0); near < end; ++near) {
          ++votes[near];
        }
      }
      last_slot = slots;
      last_frame = frame;
    }
  }
  const auto agreed = [&](int frame) {
    return votes[frame] >= kLeastShareForChange * voters[frame] || pauses[frame] >= kLeastShareForPause * voters[frame];
  };
  std::vector<int> changes;
  for (const Span span : spans_where(segmentation.frames(), agreed)) {
    changes.push_back(span.begin + span.size() / 2);
  }
  return changes;
}

void cover(Span span, std::vector<Crop>& crops) {
  if (span.size() < kLeastFrames) {
    return;
  }
  const int spare = span.size() - kCropFrames;
  if (spare <= kLongestStep / 4) {
    const int begin = span.begin + std::max(spare / 2, 0);
    crops.push_back({{begin, std::min(begin + kCropFrames, span.end)}, span});
    return;
  }
  const int steps = (spare + kLongestStep - 1) / kLongestStep;
  for (int step = 0; step <= steps; ++step) {
    const int begin = span.begin + static_cast<int>(int64_t{spare} * step / steps);
    int owned_from = span.begin;
    if (step > 0) {
      owned_from = crops.back().owned.end = (begin + crops.back().heard.end) / 2;
    }
    crops.push_back({{begin, begin + kCropFrames}, {owned_from, span.end}});
  }
}

/// The slot that speaks in at least half of `span`.
std::optional<int> slot_of(const Segmentation& segmentation, int window, Span span) {
  const Span extent = segmentation.extent(window);
  std::array<int, kSlots> frames{};
  for (int frame = std::max(span.begin, extent.begin); frame < std::min(span.end, extent.end); ++frame) {
    for (int slot = 0; slot < kSlots; ++slot) {
      frames[slot] += (segmentation.slots_at(window, frame) >> slot) & 1;
    }
  }
  const auto most = std::ranges::max_element(frames);
  return 2 * *most >= span.size() ? std::optional(static_cast<int>(most - frames.begin())) : std::nullopt;
}

}  // namespace

std::vector<Crop> plan_crops(const Segmentation& segmentation) {
  const std::vector<int> changes = possible_changes(segmentation);
  std::vector<Crop> crops;
  for (Span span : segmentation.spans_with(1, 1)) {
    for (auto at = std::ranges::upper_bound(changes, span.begin); at != changes.end() && *at < span.end; ++at) {
      cover({span.begin, *at}, crops);
      span.begin = *at;
    }
    cover(span, crops);
  }
  return crops;
}

std::vector<Link> link_crops(const Segmentation& segmentation, std::span<const Crop> crops) {
  std::map<std::pair<int, int>, Link> links;
  int first = 0;
  for (int window = 0; window < segmentation.windows(); ++window) {
    const Span extent = segmentation.extent(window);
    while (first < std::ssize(crops) && crops[first].heard.end <= extent.begin) {
      ++first;
    }
    std::vector<std::pair<int, int>> seen;
    for (int crop = first; crop < std::ssize(crops) && crops[crop].heard.begin < extent.end; ++crop) {
      if (const std::optional<int> slot = slot_of(segmentation, window, crops[crop].heard)) {
        for (const auto& [earlier, its_slot] : seen) {
          Link& link = links.try_emplace({earlier, crop}, Link{earlier, crop}).first->second;
          ++(its_slot == *slot ? link.same : link.different);
        }
        seen.emplace_back(crop, *slot);
      }
    }
  }
  std::vector<Link> list;
  list.reserve(links.size());
  for (const auto& [pair, link] : links) {
    list.push_back(link);
  }
  return list;
}

}  // namespace milrun::audio
