#include "audio/crop_clustering.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace milrun::audio {
namespace {

// How alike two crops of one voice are taken to be before any are seen, and for how many pairs that belief counts.
constexpr float kUsualLikeness = 0.5F;
constexpr float kPairsOfUsualLikeness = 15;
constexpr float kPairsOfRecordingLikeness = 2;

// As shares of the likeness of one voice to itself.
constexpr float kFirstGroupLikeness = 0.85F;
constexpr float kSameSpeakerLikeness = 0.7F;
constexpr float kSameSlotBonus = 0.1F;
constexpr float kDifferentSlotPenalty = 0.3F;
constexpr float kChangeCost = 0.15F;
constexpr float kDissentCost = 0.25F;
constexpr float kStrayBonus = 0.4F;
/// The bonus for strays is whole once two groups have this many crops.
constexpr float kCropsWithStrays = 60;
/// The segmenter's votes about two groups have half their full effect when there are this many.
constexpr float kVotesForHalfEffect = 10;

// A speaker needs this much clean speech, or less if the segmenter tells them from the others, and more in a long
// recording, where laughter and noise have time to form groups.
constexpr float kLeastSeconds = 2.5F;
constexpr float kLeastSecondsIfDistinct = 0.8F;
constexpr float kLeastShareOfSpeech = 0.005F;
constexpr float kAlwaysEnoughSeconds = 10;

// These keep time and memory in proportion to the recording.
constexpr int kBlockCrops = 600;
constexpr size_t kMostGroups = 1200;

constexpr int kRounds = 3;
constexpr int kNegligibleSharedFrames = 10;

/// Whoever talks for long has some odd crops that are like each other, and only half like the rest. So a small group
/// joins a large one more readily than two of a size join.
float stray_bonus(float a, float b) {
  const float imbalance = (a - b) / (a + b);
  return kStrayBonus * imbalance * imbalance * std::min((a + b) / kCropsWithStrays, 1.0F);
}

class Clustering {
 public:
  Clustering(std::span<const Crop> crops, std::span<const Vector> embeddings, std::span<const Link> links)
      : crops_(crops), embeddings_(embeddings), links_(links), voice_likeness_(measure_voice_likeness()) {}

  std::vector<Members> first_groups() const {
    std::vector<Members> all;
    for (int begin = 0; begin < count(); begin += kBlockCrops) {
      Groups groups = with_evidence(singletons(begin, std::min(begin + kBlockCrops, count())));
      const auto likeness = [&](int a, int b) {
        const float share_different = groups.sums(a, b).share_different / (groups.size(a) * groups.size(b));
        return groups.mean_dot(a, b) / voice_likeness_ - kDifferentSlotPenalty * share_different;
      };
      groups.merge(likeness, kFirstGroupLikeness);
      std::ranges::move(groups.members(), std::back_inserter(all));
    }
    std::ranges::stable_sort(all, std::greater(), &Members::size);
    all.resize(std::min(all.size(), kMostGroups));
    return all;
  }

  std::vector<Members> find_speakers(std::vector<Members> speakers) const {
    for (int round = 0; round < kRounds; ++round) {
      Groups groups = with_evidence(std::move(speakers));
      const auto likeness = [&](int a, int b) {
        return speaker_likeness(groups, a, b) + stray_bonus(groups.size(a), groups.size(b));
      };
      groups.merge(likeness, kSameSpeakerLikeness);
      speakers = reassign(without_small(groups.members()));
    }
    return speakers;
  }

  /// Exactly `wanted`, which is at most the number of crops.
  std::vector<Members> force_speakers(std::vector<Members> speakers, int wanted) const {
    while (std::ssize(speakers) < wanted) {
      Members& largest = *std::ranges::max_element(speakers, {}, &Members::size);
      Members half(largest.begin() + std::ssize(largest) / 2, largest.end());
      largest.resize(largest.size() / 2);
      speakers.push_back(std::move(half));
    }
    Groups groups = with_evidence(std::move(speakers));
    // Small groups go first, or stray crops would use up the count.
    const auto harmlessness = [&](int a, int b) {
      const float size = groups.size(a) * groups.size(b) / (groups.size(a) + groups.size(b));
      return (speaker_likeness(groups, a, b) - 1) * std::sqrt(size);
    };
    groups.merge(harmlessness, Groups::kAnyLikeness, wanted);
    speakers = groups.members();
    for (int round = 0; round < kRounds; ++round) {
      if (std::vector<Members> better = reassign(speakers); better.size() == speakers.size()) {
        speakers = std::move(better);
      }
    }
    return speakers;
  }

 private:
  int count() const { return static_cast<int>(crops_.size()); }

  bool share_audio(int earlier, int later) const {
    return crops_[earlier].heard.end - crops_[later].heard.begin > kNegligibleSharedFrames;
  }

  float measure_voice_likeness() const {
    float sum = kUsualLikeness * kPairsOfUsualLikeness;
    float pairs = kPairsOfUsualLikeness;
    for (const auto& [earlier, later, same, different] : links_) {
      const bool whole = std::min(crops_[earlier].heard.size(), crops_[later].heard.size()) == kCropFrames;
      if (same > different && whole && !share_audio(earlier, later)) {
        sum += dot(embeddings_[earlier], embeddings_[later]);
        ++pairs;
      }
    }
    return std::max(sum / pairs, kUsualLikeness / 10);
  }

  std::vector<int> group_of_each_crop(const std::vector<Members>& members) const {
    std::vector<int> group_of(count(), kNobody);
    for (int group = 0; group < std::ssize(members); ++group) {
      for (const int crop : members[group]) {
        group_of[crop] = group;
      }
    }
    return group_of;
  }

  Groups with_evidence(std::vector<Members> members) const {
    const std::vector<int> group_of = group_of_each_crop(members);
    Groups groups(std::move(members), embeddings_);
    const auto add = [&](int a, int b, const PairSums& pair) {
      if (group_of[a] != kNobody && group_of[b] != kNobody) {
        groups.add(group_of[a], group_of[b], pair);
      }
    };
    for (int crop = 0; crop < count(); ++crop) {
      // A crop's pair with itself has only one order.
      add(crop, crop, {.shared = 0.5F, .shared_dot = 0.5F});
      for (int later = crop + 1; later < count() && share_audio(crop, later); ++later) {
        add(crop, later, {.shared = 1, .shared_dot = dot(embeddings_[crop], embeddings_[later])});
      }
    }
    for (const auto& [earlier, later, same, different] : links_) {
      add(earlier, later,
          {.same = same, .different = different, .share_different = different / (same + different + 1)});
    }
    return groups;
  }

  float own_likeness(const Groups& groups, int group) const {
    const PairSums& sums = groups.sums(group, group);
    const float pairs = groups.size(group) * groups.size(group) - sums.shared + kPairsOfRecordingLikeness;
    return std::max((sums.dot - sums.shared_dot + kPairsOfRecordingLikeness * voice_likeness_) / pairs, 0.01F);
  }

  /// An estimate of the cosine between the two voices' embeddings without noise, moved by the segmenter's votes.
  float speaker_likeness(const Groups& groups, int a, int b) const {
    const PairSums& sums = groups.sums(a, b);
    const float votes = kSameSlotBonus * sums.same - kDifferentSlotPenalty * sums.different;
    return groups.mean_dot(a, b) / std::sqrt(own_likeness(groups, a) * own_likeness(groups, b)) +
           votes / (sums.same + sums.different + kVotesForHalfEffect);
  }

  float seconds(int crop) const { return static_cast<float>(crops_[crop].owned.size()) * kFrameSamples / kSampleRate; }

  std::vector<Members> without_small(const std::vector<Members>& members) const {
    float speech = 0;
    for (int crop = 0; crop < count(); ++crop) {
      speech += seconds(crop);
    }
    std::vector<float> lengths;
    for (const Members& group : members) {
      lengths.push_back(0);
      std::ranges::for_each(group, [&](int crop) { lengths.back() += seconds(crop); });
    }
    const float least = std::min(kLeastShareOfSpeech * speech, kAlwaysEnoughSeconds);
    const float enough = std::min(std::max(least, kLeastSeconds), std::ranges::max(lengths));
    const Groups groups = with_evidence(members);
    std::vector<Members> kept;
    for (int group = 0; group < std::ssize(members); ++group) {
      PairSums with_large;
      for (int other = 0; other < std::ssize(members); ++other) {
        if (lengths[other] >= enough) {
          with_large += groups.sums(group, other);
        }
      }
      const bool distinct = with_large.different > 2 * with_large.same;
      if (lengths[group] >= enough || (distinct && lengths[group] >= std::max(least, kLeastSecondsIfDistinct))) {
        kept.push_back(members[group]);
      }
    }
    return kept;
  }

  /// [crops, speakers]: how far the segmenter denies that a crop is a speaker's, from 0 to 1.
  Vector dissent(const std::vector<Members>& speakers) const {
    const std::vector<int> speaker_of = group_of_each_crop(speakers);
    Vector against(count() * speakers.size());
    Vector votes(against.size(), kVotesForHalfEffect / 2);
    for (const auto& [earlier, later, same, different] : links_) {
      for (const auto& [crop, other] : {std::pair(earlier, later), std::pair(later, earlier)}) {
        if (speaker_of[other] != kNobody) {
          against[crop * speakers.size() + speaker_of[other]] += different;
          votes[crop * speakers.size() + speaker_of[other]] += same + different;
        }
      }
    }
    std::ranges::transform(against, votes, against.begin(), std::divides());
    return against;
  }

  /// The best path of speakers through all the crops. Speakers that it never visits are gone.
  std::vector<Members> reassign(const std::vector<Members>& speakers) const {
    const std::vector<Vector> voices = directions(speakers, embeddings_);
    const Vector denied = dissent(speakers);
    Vector change_costs(count());
    for (const auto& [earlier, later, same, different] : links_) {
      if (later == earlier + 1) {
        change_costs[later] = kChangeCost * std::max(same - different, 0.0F) / (same + different + 1);
      }
    }
    std::vector<double> totals(voices.size());
    const auto leader = [&] { return static_cast<int>(std::ranges::max_element(totals) - totals.begin()); };
    std::vector<int> leaders(count());
    std::vector<bool> changed(count() * voices.size());
    for (int crop = 0; crop < count(); ++crop) {
      leaders[crop] = leader();
      const double after_change = totals[leaders[crop]] - change_costs[crop];
      const float trust = std::sqrt(static_cast<float>(crops_[crop].heard.size()) / kCropFrames) / voice_likeness_;
      for (size_t speaker = 0; speaker < voices.size(); ++speaker) {
        const size_t cell = crop * voices.size() + speaker;
        const float score = trust * dot(embeddings_[crop], voices[speaker]) - kDissentCost * denied[cell];
        changed[cell] = after_change > totals[speaker];
        totals[speaker] = std::max(totals[speaker], after_change) + score;
      }
    }
    std::vector<Members> assigned(voices.size());
    for (int crop = count() - 1, speaker = leader(); crop >= 0; --crop) {
      assigned[speaker].push_back(crop);
      speaker = changed[crop * voices.size() + speaker] ? leaders[crop] : speaker;
    }
    std::erase(assigned, Members());
    return assigned;
  }

  std::span<const Crop> crops_;
  std::span<const Vector> embeddings_;
  std::span<const Link> links_;
  /// The mean dot product of two crops of one voice, in this recording.
  float voice_likeness_;
};

}  // namespace

std::vector<Members> cluster_crops(std::span<const Crop> crops, std::span<const Vector> embeddings,
                                   std::span<const Link> links, SpeakerCount count) {
  const Clustering clustering(crops, embeddings, links);
  const std::vector<Members> groups = clustering.first_groups();
  std::vector<Members> speakers = clustering.find_speakers(groups);
  const int found = static_cast<int>(speakers.size());
  const int wanted = std::min(std::clamp(found, count.least, count.most), static_cast<int>(crops.size()));
  return wanted == found ? speakers : clustering.force_speakers(wanted < found ? speakers : groups, wanted);
}

}  // namespace milrun::audio
