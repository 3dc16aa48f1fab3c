#include "audio/turns.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace milrun::audio {
namespace {

constexpr int kFlickerFrames = 4;

/// The best matching gives each slot one of its three best speakers, or nobody.
std::vector<int> candidates(const Vector& scores) {
  std::vector<int> speakers(scores.size());
  std::iota(speakers.begin(), speakers.end(), 0);
  std::ranges::stable_sort(speakers, [&](int a, int b) { return scores[a] > scores[b]; });
  speakers.resize(std::min<size_t>(speakers.size(), kSlots));
  speakers.push_back(kNobody);
  return speakers;
}

/// The speakers of one frame at a time, the likeliest first. Frames are asked for in order.
class Election {
 public:
  Election(const Segmentation& segmentation, const Identities& identities)
      : segmentation_(segmentation), identities_(identities) {}

  std::vector<int> winners(int frame) {
    tally_.clear();
    while (segmentation_.extent(first_window_).end <= frame) {
      ++first_window_;
    }
    for (int window = first_window_; window < segmentation_.windows() && segmentation_.extent(window).begin <= frame;
         ++window) {
      for (int slot = 0; slot < kSlots; ++slot) {
        if (((segmentation_.slots_at(window, frame) >> slot) & 1) != 0) {
          vote(identities_.windows[window][slot], Segmentation::weight(window, frame));
        }
      }
    }
    if (!identities_.owners.empty()) {
      vote(identities_.owners[frame], std::numeric_limits<float>::infinity());
    }
    std::ranges::sort(tally_, std::greater());
    std::vector<int> speakers;
    for (int rank = 0; rank < segmentation_.count(frame) && rank < std::ssize(tally_); ++rank) {
      speakers.push_back(tally_[rank].second);
    }
    return speakers;
  }

 private:
  void vote(int speaker, float weight) {
    const auto entry = std::ranges::find(tally_, speaker, &std::pair<float, int>::second);
    if (entry != tally_.end()) {
      entry->first += weight;
    } else if (speaker != kNobody) {
      tally_.emplace_back(weight, speaker);
    }
  }

  const Segmentation& segmentation_;
  const Identities& identities_;
  int first_window_ = 0;
  std::vector<std::pair<float, int>> tally_;
};

/// In order of their start. Where the windows disagree, a speaker flickers on or off for a moment, which is ignored.
std::vector<Turn> elect_turns(const Segmentation& segmentation, const Identities& identities) {
  Election election(segmentation, identities);
  std::vector<Turn> turns;
  std::vector<std::optional<size_t>> latest(identities.embeddings.size());
  for (int frame = 0; frame < segmentation.frames(); ++frame) {
    for (const int speaker : election.winners(frame)) {
      if (!latest[speaker] || frame - turns[*latest[speaker]].span.end > kFlickerFrames) {
        latest[speaker] = turns.size();
        turns.push_back({{frame, frame}, speaker});
      }
      turns[*latest[speaker]].span.end = frame + 1;
    }
  }
  std::erase_if(turns, [](const Turn& turn) { return turn.span.size() <= kFlickerFrames; });
  return turns;
}

}  // namespace

SlotSpeakers match_slots(const std::array<Vector, kSlots>& scores) {
  const std::array options{candidates(scores[0]), candidates(scores[1]), candidates(scores[2])};
  const auto clash = [](int a, int b) { return a == b && a != kNobody; };
  SlotSpeakers best{};
  std::pair<int, float> best_merit{-1, 0};
  for (const int a : options[0]) {
    for (const int b : options[1]) {
      for (const int c : options[2]) {
        const SlotSpeakers match{a, b, c};
        std::pair<int, float> merit;
        for (int slot = 0; slot < kSlots; ++slot) {
          if (match[slot] != kNobody) {
            merit = {merit.first + 1, merit.second + scores[slot][match[slot]]};
          }
        }
        if (merit > best_merit && !clash(a, b) && !clash(a, c) && !clash(b, c)) {
          best = match;
          best_merit = merit;
        }
      }
    }
  }
  for (int slot = 0; slot < kSlots; ++slot) {
    if (best[slot] == kNobody) {
      best[slot] = options[slot].front();
    }
  }
  return best;
}

Identities identify_without_embeddings(const Segmentation& segmentation, int dimensions, SpeakerCount count) {
  const int speakers = segmentation.windows() == 1 ? std::min(kSlots, count.most) : 1;
  const SlotSpeakers slots{0, std::min(1, speakers - 1), speakers - 1};
  return {std::vector(speakers, Vector(dimensions)), std::vector(segmentation.windows(), slots)};
}

Diarization build_turns(const Segmentation& segmentation, const Identities& identities) {
  Diarization result{.turns = elect_turns(segmentation, identities)};
  std::vector<int> numbers(identities.embeddings.size(), kNobody);
  int floor_taken_until = 0;
  for (auto& [span, speaker] : result.turns) {
    if (numbers[speaker] == kNobody) {
      numbers[speaker] = static_cast<int>(result.embeddings.size());
      result.embeddings.push_back(identities.embeddings[speaker]);
    }
    speaker = numbers[speaker];
    if (span.end > floor_taken_until) {
      result.exclusive_turns.push_back({{std::max(span.begin, floor_taken_until), span.end}, speaker});
      floor_taken_until = span.end;
    }
  }
  return result;
}

}  // namespace milrun::audio
