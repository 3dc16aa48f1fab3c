#pragma once

#include "kernels/kernel.h"
#include "ops/step.h"

namespace milrun {

struct KernelContext {
  Workers& workers;
  int64_t filter_bytes_left;  // for the transformed filters of fast convolutions
};

/// The one place that picks a CPU kernel for a step. The step must outlive the kernel.
std::unique_ptr<Kernel> make_kernel(const Step& step, KernelContext& context);

}  // namespace milrun
