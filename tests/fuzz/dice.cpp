#include "fuzz/dice.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace milrun::fuzz {

int EdgeDice::size() {
  switch (below(12)) {
    case 0:
      return 0;
    case 1:
    case 2:
      return (8 << below(5)) + below(3) - 1;
    case 3:
      return below(70);
    case 4:
      return static_cast<int>(std::min<int64_t>((int64_t{1} << (8 + below(24))) - below(2), INT32_MAX));
    default:
      return 1 + below(6);
  }
}

int EdgeDice::integer() {
  switch (below(8)) {
    case 0:
      return one_in(2) ? INT32_MAX - below(3) : INT32_MIN + below(3);
    case 1:
      return -size();
    default:
      return size();
  }
}

float EdgeDice::real() {
  static constexpr float kEdges[] = {NAN, INFINITY, FLT_MAX, FLT_MIN, 1e-6F, 1e10F, 0.5F, 0.0F};
  if (one_in(3)) {
    const float edge = pick(kEdges);
    return one_in(2) ? edge : -edge;
  }
  const auto whole = static_cast<float>(integer());
  return whole / static_cast<float>(1 + below(4));
}

}  // namespace milrun::fuzz
