#include "audio/groups.h"

#include <algorithm>
#include <iterator>

namespace milrun::audio {
namespace {

std::vector<Vector> totals(std::span<const Members> groups, std::span<const Vector> vectors) {
  std::vector<Vector> sums(groups.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const int member : groups[group]) {
      add_to(sums[group], vectors[member]);
    }
  }
  return sums;
}

}  // namespace

PairSums& PairSums::operator+=(const PairSums& other) {
  dot += other.dot;
  shared += other.shared;
  shared_dot += other.shared_dot;
  same += other.same;
  different += other.different;
  share_different += other.share_different;
  return *this;
}

Groups::Groups(std::vector<Members> groups, std::span<const Vector> vectors)
    : members_(std::move(groups)), sums_(members_.size() * members_.size()) {
  const std::vector<Vector> sums = totals(members_, vectors);
  for (int a = 0; a < std::ssize(sums); ++a) {
    for (int b = 0; b <= a; ++b) {
      at(a, b).dot = at(b, a).dot = dot(sums[a], sums[b]);
    }
  }
}

void Groups::add(int a, int b, const PairSums& pair) {
  at(a, b) += pair;
  at(b, a) += pair;
}

void Groups::absorb(int into, int from) {
  for (int other = 0; other < std::ssize(members_); ++other) {
    at(into, other) += at(from, other);
  }
  for (int other = 0; other < std::ssize(members_); ++other) {
    at(other, into) += at(other, from);
  }
  members_[into].insert(members_[into].end(), members_[from].begin(), members_[from].end());
  members_[from].clear();
}

// Each group remembers its best partner, and looks again only when that one has merged. The best pair is always known
// to whichever of the two looked last, even though a merge may make a group more like a third than its parts were.
void Groups::merge(const std::function<float(int, int)>& likeness, float least_likeness, int least_groups) {
  struct Partner {
    int group = -1;
    float likeness = kAnyLikeness;
  };
  std::vector<int> alive;
  for (int group = 0; group < std::ssize(members_); ++group) {
    if (!members_[group].empty()) {
      alive.push_back(group);
    }
  }
  std::vector<Partner> partners(members_.size());
  const auto look = [&](int group) {
    Partner best;
    for (const int other : alive) {
      const float value = other == group ? kAnyLikeness : likeness(group, other);
      if (value > best.likeness) {
        best = {other, value};
      }
    }
    partners[group] = best;
  };
  const auto is_stale = [&](int group) { return partners[group].group < 0; };
  std::ranges::for_each(alive, look);
  while (std::ssize(alive) > least_groups) {
    const int into = std::ranges::max(alive, {}, [&](int group) { return partners[group].likeness; });
    const auto [from, value] = partners[into];
    if (value < least_likeness || value == kAnyLikeness) {
      return;
    }
    if (is_stale(into)) {
      look(into);
      continue;
    }
    absorb(into, from);
    std::erase(alive, from);
    // A stale likeness stays as an upper bound, which puts off looking until it matters.
    for (const int group : alive) {
      if (partners[group].group == into || partners[group].group == from) {
        partners[group].group = -1;
      }
    }
    look(into);
  }
}

std::vector<Members> Groups::members() const {
  std::vector<Members> left;
  std::ranges::copy_if(members_, std::back_inserter(left), [](const Members& group) { return !group.empty(); });
  return left;
}

std::vector<Members> singletons(int begin, int end) {
  std::vector<Members> groups;
  for (int index = begin; index < end; ++index) {
    groups.push_back({index});
  }
  return groups;
}

std::vector<Vector> directions(std::span<const Members> groups, std::span<const Vector> vectors) {
  std::vector<Vector> sums = totals(groups, vectors);
  std::ranges::for_each(sums, normalize);
  return sums;
}

}  // namespace milrun::audio
