#pragma once

#include <cstddef>
#include <cstdint>

namespace milrun::fuzz {

/// While one exists, `new` fails on this thread as it does when memory runs out: for any block over `largest_bytes`,
/// and once for the allocation that follows the first `granted`. It has no effect under TSan, which owns `new`.
class AllocationLimit {
 public:
  explicit AllocationLimit(size_t largest_bytes, int64_t granted = INT64_MAX);
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit();

  /// Counts an allocation, and tells whether it may go ahead.
  bool admits(size_t bytes);
  int64_t allocations() const { return allocations_; }
  /// Of all the blocks admitted, freed or not.
  uint64_t total_bytes() const { return total_bytes_; }

 private:
  size_t largest_bytes_;
  int64_t granted_;
  int64_t allocations_ = 0;
  uint64_t total_bytes_ = 0;
};

}  // namespace milrun::fuzz
