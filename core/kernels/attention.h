#pragma once

#include <memory>

#include "kernels/kernel.h"
#include "kernels/strided.h"

namespace milrun {

/// softmax(formula(queries * keys)) * values, over a stack. These are the kernel's three inputs.
struct AttentionProblem {
  Dims scores_shape;  // [batch..., queries, keys]
  int key_size = 0;
  int value_size = 0;
  Stack queries;  // [queries, key_size]
  Stack keys;     // [key_size, keys]
  Stack values;   // [keys, value_size]
  Stack out;      // with a column stride of 1
};

/// Takes a block of queries at a time, so the scores never leave the cache.
std::unique_ptr<Kernel> make_attention_kernel(const AttentionProblem& problem, Formula score_formula, int threads);

}  // namespace milrun
