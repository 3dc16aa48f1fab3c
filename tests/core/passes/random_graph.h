#pragma once

#include "support/test_model.h"

namespace milrun::test {

/// A snippet of about `ops` random ops on an input `x` and a state, with the patterns that passes look for.
struct RandomGraph {
  RandomGraph(unsigned seed, int ops);

  std::string snippet;
  Tensor input;
};

}  // namespace milrun::test
