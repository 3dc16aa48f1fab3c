// Bottom-up clustering. Every measure of likeness here is a function of sums over pairs of members, and such sums add
// up when groups merge, so a merge never goes back to the vectors.
#pragma once

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "audio/vectors.h"

namespace milrun::audio {

/// Sums over the ordered pairs with one member in each of two groups, or both in one.
struct PairSums {
  float dot = 0;
  /// The pairs that share audio, which makes them alike whoever speaks, and their part of `dot`.
  float shared = 0;
  float shared_dot = 0;
  /// The segmenter's votes that a pair is one speaker or two, and each pair's share of votes for two.
  float same = 0;
  float different = 0;
  float share_different = 0;

  PairSums& operator+=(const PairSums& other);
};

using Members = std::vector<int>;

class Groups {
 public:
  static constexpr float kAnyLikeness = -std::numeric_limits<float>::infinity();

  /// Each group lists indices into `vectors`. Only `dot` is filled in. Memory grows with the square of their number.
  Groups(std::vector<Members> groups, std::span<const Vector> vectors);

  float size(int group) const { return static_cast<float>(members_[group].size()); }
  const PairSums& sums(int a, int b) const { return sums_[a * members_.size() + b]; }
  /// Counts a pair in both orders.
  void add(int a, int b, const PairSums& pair);
  float mean_dot(int a, int b) const { return sums(a, b).dot / (size(a) * size(b)); }

  /// Merges the two most alike, until only `least_groups` are left or no two are `least_likeness` alike.
  void merge(const std::function<float(int, int)>& likeness, float least_likeness, int least_groups = 1);
  /// The groups that are left.
  std::vector<Members> members() const;

 private:
  PairSums& at(int a, int b) { return sums_[a * members_.size() + b]; }
  void absorb(int into, int from);

  /// Empty once absorbed.
  std::vector<Members> members_;
  std::vector<PairSums> sums_;
};

/// Each index from `begin` up to `end` alone.
std::vector<Members> singletons(int begin, int end);
/// The sum of each group's vectors, scaled to length 1.
std::vector<Vector> directions(std::span<const Members> groups, std::span<const Vector> vectors);

}  // namespace milrun::audio
