#pragma once

#include <cstddef>
#include <new>

namespace milrun {

/// What `new` throws. It holds no message, since there may be no memory for one.
struct AllocationFailure : std::bad_alloc {
  explicit AllocationFailure(size_t needed) : bytes(needed) {}
  size_t bytes;
};

}  // namespace milrun
