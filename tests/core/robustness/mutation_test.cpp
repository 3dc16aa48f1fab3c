// A quick seeded round of what the fuzzers do at length.
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "base/error.h"
#include "fuzz/dice.h"
#include "fuzz/exercise.h"
#include "fuzz/program_mutator.h"
#include "robustness/seed_models.h"

namespace milrun::test {
namespace {

using fuzz::Outcome;

struct Target {
  const char* name;
  Outcome (*exercise)(std::string_view);
  std::vector<std::string> (*seeds)();
  Outcome seed_outcome;
};

constexpr Target kTargets[] = {{"read_text", fuzz::read_text, text_seeds, Outcome::Read},
                               {"read_protobuf", fuzz::read_protobuf, protobuf_seeds, Outcome::Read},
                               {"read_weights", fuzz::read_weights, weight_seeds, Outcome::Read},
                               {"load_and_run", fuzz::load_and_run, runnable_seeds, Outcome::Loaded}};

std::string with_damaged_bytes(std::string bytes, fuzz::EdgeDice& dice) {
  const size_t at = dice.below(bytes.size());
  const size_t length = 1 + dice.below(12);
  switch (dice.below(6)) {
    case 0:
      return bytes.substr(0, at);
    case 1:
      return bytes.erase(at, length);
    case 2:
      return bytes.insert(at, bytes.substr(dice.below(bytes.size()), length));
    case 3:
      return bytes.replace(at, 1, std::to_string(dice.integer()));
    default:
      bytes[at] = static_cast<char>(dice.one_in(2) ? dice.below(256) : bytes[at] ^ (1 << dice.below(8)));
      return bytes;
  }
}

Outcome outcome_of(Outcome (*exercise)(std::string_view), const std::string& input) {
  try {
    return exercise(input);
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what() << " for:\n" << input;
    return Outcome::Unreadable;
  }
}

// `npm run fuzz` names a folder to have the seeds saved there.
TEST(Mutations, StartFromValidSeeds) {
  const char* folder = std::getenv("MILRUN_SEED_FOLDER");
  for (const Target& target : kTargets) {
    int number = 0;
    for (const std::string& seed : target.seeds()) {
      EXPECT_GE(outcome_of(target.exercise, seed), target.seed_outcome) << target.name << ":\n" << seed;
      if (folder != nullptr) {
        EXPECT_TRUE(std::ofstream(join({folder, "/", target.name, "/seed-", number++}), std::ios::binary) << seed);
      }
    }
  }
}

TEST(Mutations, OfBytesGiveOnlyTypedErrors) {
  constexpr int kRounds = 3000;
  fuzz::EdgeDice dice(1);
  for (const Target& target : kTargets) {
    const std::vector<std::string> seeds = target.seeds();
    int refused = 0;
    for (int round = 0; round < kRounds; ++round) {
      refused += outcome_of(target.exercise, with_damaged_bytes(dice.pick(seeds), dice)) == Outcome::Unreadable ? 1 : 0;
    }
    EXPECT_GT(refused, kRounds / 4) << target.name;
    EXPECT_LT(refused, kRounds) << target.name;
  }
}

TEST(Mutations, OfStructureGiveOnlyTypedErrors) {
  constexpr int kRounds = 16000;
  const std::vector<std::string> seeds = runnable_seeds();
  fuzz::EdgeDice dice(2);
  std::map<Outcome, int> counts;
  for (int round = 0; round < kRounds; ++round) {
    const std::string donor = dice.one_in(8) ? dice.pick(seeds) : "";
    ++counts[outcome_of(fuzz::load_and_run, fuzz::mutate_program(seeds[round % seeds.size()], donor, round))];
  }
  // Otherwise the round would say little about the planner and the kernels.
  EXPECT_GT(counts[Outcome::Ran], kRounds / 4);
  EXPECT_GT(counts[Outcome::Loaded], kRounds / 8);
}

}  // namespace
}  // namespace milrun::test
