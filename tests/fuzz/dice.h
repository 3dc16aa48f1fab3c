#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace milrun::fuzz {

/// Random choices that favour the edges where bugs are. The same with every standard library.
class EdgeDice {
 public:
  explicit EdgeDice(uint32_t seed) : engine_(seed * 2654435761U) {}

  /// From 0 to count - 1.
  int below(size_t count) { return static_cast<int>((engine_() >> 4) % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <class Items>
  auto& pick(Items& items) {
    return items[below(std::size(items))];
  }

  /// Mostly small, sometimes around a tile's edge, and now and then around a limit.
  int size();
  int integer();
  float real();

 private:
  std::minstd_rand engine_;
};

}  // namespace milrun::fuzz
