// From each window's own speakers to the turns of the recording's speakers.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "audio/segmentation.h"
#include "audio/vectors.h"

namespace milrun::audio {

constexpr int kNobody = -1;

/// Both bounds are included, and `least` is at most `most`.
struct SpeakerCount {
  int least = 1;
  int most = std::numeric_limits<int>::max();
};

using SlotSpeakers = std::array<int, kSlots>;

/// What a way of clustering finds out.
struct Identities {
  /// One per speaker.
  std::vector<Vector> embeddings;
  /// Per window, each slot's speaker or kNobody.
  std::vector<SlotSpeakers> windows;
  /// Per frame, a speaker who is heard whatever the windows say, or kNobody. May be left empty.
  std::vector<int> owners;
};

/// Gives different slots different speakers, with the best total score. Where speakers are too few, the slots left over
/// take their best one. A slot has a score for each speaker, or none if it is silent.
SlotSpeakers match_slots(const std::array<Vector, kSlots>& scores);

/// For a recording with no usable embedding. A lone window's slots are speakers; more windows get one speaker.
Identities identify_without_embeddings(const Segmentation& segmentation, int dimensions, SpeakerCount count);

struct Turn {
  Span span;
  int speaker = kNobody;
};

/// Turns are in order of their start, and speakers are numbered in the order in which they first speak.
struct Diarization {
  std::vector<Turn> turns;
  /// Whoever has the floor keeps it through an overlap.
  std::vector<Turn> exclusive_turns;
  std::vector<Vector> embeddings;
};

/// The windows vote for speakers, never for slots, and each frame goes to as many winners as speak in it.
Diarization build_turns(const Segmentation& segmentation, const Identities& identities);

}  // namespace milrun::audio
