#pragma once

#include "kernels/resize.h"
#include "ops/op.h"

namespace milrun {

/// The `sampling_mode` of the resize ops and crop_resize.
inline SamplingMode read_sampling_mode(const Op& op) {
  return static_cast<SamplingMode>(op.choice(
      "sampling_mode", {"DEFAULT", "STRICT_ALIGN_CORNERS", "ALIGN_CORNERS", "OFFSET_CORNERS", "UNALIGN_CORNERS"}));
}

}  // namespace milrun
