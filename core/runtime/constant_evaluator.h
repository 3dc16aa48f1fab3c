#pragma once

#include "runtime/cpu_backend.h"

namespace milrun {

/// A ConstantEvaluator. An op that fails is left for the run that reaches it to report.
std::vector<Tensor> evaluate_constant_op(CpuBackend& cpu, const Function& function, const Operation& operation,
                                         int64_t most_elements);

}  // namespace milrun
