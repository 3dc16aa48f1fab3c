#pragma once

#include "kernels/cumsum.h"
#include "ops/builder.h"

namespace milrun {

/// Running sums along `axis`.
View running_sums(Builder& builder, const View& x, int axis, CumsumOptions options = {});

}  // namespace milrun
