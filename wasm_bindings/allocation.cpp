// Makes every failed allocation say how many bytes it needed, as a tensor's does.
#include "allocation.h"

#include <cstdlib>

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }

void* operator new(size_t bytes) {
  void* block = std::malloc(bytes);
  if (block == nullptr) {
    throw milrun::AllocationFailure(bytes);
  }
  return block;
}
