#include "base/dims.h"

#include "base/error.h"

namespace milrun {

Dims Dims::filled(int count, int value) {
  Dims dims;
  for (int i = 0; i < count; ++i) {
    dims.push_back(value);
  }
  return dims;
}

Dims Dims::iota(int count) {
  Dims dims;
  for (int i = 0; i < count; ++i) {
    dims.push_back(i);
  }
  return dims;
}

void Dims::append(std::span<const int> values) {
  for (const int value : values) {
    push_back(value);
  }
}

void Dims::insert(int index, int value) {
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
}

void Dims::erase(int index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  --size_;
}

Dims Dims::slice(int first, int last) const { return Dims(std::span<const int>(begin() + first, begin() + last)); }

int64_t Dims::product() const {
  constexpr int64_t kSaturated = int64_t{1} << 62;
  int64_t product = 1;
  for (const int size : *this) {
    const bool overflows = product > INT32_MAX && size > 0 && product > kSaturated / size;
    product = overflows ? kSaturated : product * std::max(size, 0);
  }
  return product;
}

void Dims::overflow() { fail(ErrorKind::Unsupported, "more than ", kCapacity, " axes"); }

}  // namespace milrun
