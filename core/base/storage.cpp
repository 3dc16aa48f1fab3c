#include "base/storage.h"

#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace milrun {
namespace {

// What a wasm instance can address. Native builds keep it too, so that both refuse the same models.
constexpr uint64_t kLargestBlock = (uint64_t{1} << 32) - (1 << 20);

}  // namespace

Storage::~Storage() { std::free(block_); }

void Storage::allocate(uint64_t bytes) {
  std::free(block_);
  data_ = nullptr;
  size_ = 0;
  // Aligned by hand: aligned_alloc leaves slivers that keep freed neighbours from merging.
  size_t space = static_cast<size_t>(bytes) + kAlignment;
  block_ = bytes <= kLargestBlock ? std::malloc(space) : nullptr;
  if (block_ == nullptr) {
    fail(ErrorKind::OutOfMemory, "out of memory: ", bytes, " more bytes are needed");
  }
  data_ = block_;
  size_ = static_cast<size_t>(bytes);
  std::align(kAlignment, size_, data_, space);
}

}  // namespace milrun
