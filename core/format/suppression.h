#pragma once

#include "format/description.h"

namespace milrun {

/// A NonMaximumSuppression model as a function of one `pipeline_nms` op. Its thresholds are optional inputs.
Function read_suppression(std::string_view message, const Signature& described);

}  // namespace milrun
