#include "audio/groups.h"

#include <gtest/gtest.h>

#include <random>

#include "audio/turns.h"

namespace milrun::audio {
namespace {

Vector random_vector(std::mt19937& random, int size) {
  Vector values(size);
  std::ranges::generate(values, [&] { return std::normal_distribution<float>()(random); });
  return values;
}

std::vector<Members> sorted(std::vector<Members> groups) {
  std::ranges::for_each(groups, std::ranges::sort);
  std::ranges::sort(groups);
  return groups;
}

float mean_dot(const Members& a, const Members& b, const std::vector<Vector>& vectors) {
  float sum = 0;
  for (const int i : a) {
    for (const int j : b) {
      sum += dot(vectors[i], vectors[j]);
    }
  }
  return sum / static_cast<float>(a.size() * b.size());
}

/// Average linkage, or centroid linkage, in which a merge can bring groups closer.
float likeness(bool centroid, float across, float within_a, float within_b) {
  return centroid ? 2 * across - within_a - within_b : across;
}

TEST(Groups, MergeLikeTheTextbookAlgorithm) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const bool centroid = seed % 2 == 1;
    const int count = 2 + static_cast<int>(random() % 24);
    const int wanted = 1 + static_cast<int>(random() % 5);
    const float least = centroid ? -6 : 0.5F;
    std::vector<Vector> vectors(count);
    std::ranges::generate(vectors, [&] { return random_vector(random, 4); });

    std::vector<Members> plain = singletons(0, count);
    while (std::ssize(plain) > wanted) {
      std::tuple<float, size_t, size_t> best{Groups::kAnyLikeness, 0, 0};
      for (size_t a = 0; a < plain.size(); ++a) {
        for (size_t b = 0; b < a; ++b) {
          const auto mean = [&](size_t i, size_t j) { return mean_dot(plain[i], plain[j], vectors); };
          best = std::max(best, {likeness(centroid, mean(a, b), mean(a, a), mean(b, b)), a, b});
        }
      }
      const auto [value, a, b] = best;
      if (value < least) {
        break;
      }
      std::ranges::copy(plain[a], std::back_inserter(plain[b]));
      plain.erase(plain.begin() + static_cast<ptrdiff_t>(a));
    }

    Groups groups(singletons(0, count), vectors);
    const auto mean = [&](int a, int b) { return groups.mean_dot(a, b); };
    groups.merge([&](int a, int b) { return likeness(centroid, mean(a, b), mean(a, a), mean(b, b)); }, least, wanted);
    EXPECT_EQ(sorted(groups.members()), sorted(plain)) << seed;
  }
}

TEST(MatchSlots, FindsTheBestOfAllMatchings) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    const int speakers = 3 + round % 4;
    const std::array scores{random_vector(random, speakers), random_vector(random, speakers),
                            random_vector(random, speakers)};
    std::vector<int> order(speakers);
    std::iota(order.begin(), order.end(), 0);
    std::pair<float, SlotSpeakers> best{-100, {}};
    do {
      const float total = scores[0][order[0]] + scores[1][order[1]] + scores[2][order[2]];
      best = std::max(best, {total, {order[0], order[1], order[2]}});
    } while (std::ranges::next_permutation(order).found);
    EXPECT_EQ(match_slots(scores), best.second);
  }
}

TEST(MatchSlots, SkipsSilentSlotsAndSharesSpeakersOnlyWhenTheyRunOut) {
  EXPECT_EQ(match_slots({Vector{5, 1}, Vector{}, Vector{4, 3}}), (SlotSpeakers{0, kNobody, 1}));
  EXPECT_EQ(match_slots({Vector{5, 1}, Vector{1, 0}, Vector{4, 3}}), (SlotSpeakers{0, 0, 1}));
}

}  // namespace
}  // namespace milrun::audio
