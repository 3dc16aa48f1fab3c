#pragma once

#include "kernels/fast_conv_method.h"
#include "kernels/weight.h"
#include "kernels/workers.h"

namespace milrun {

/// The filter as one [out channels, phase channels] matrix for each plane, shared by all plans that use the method.
std::shared_ptr<const Weight> transformed_filter(const Weight& filter, const ConvShape& shape,
                                                 const FastConvMethod& method, Workers& workers);

}  // namespace milrun
