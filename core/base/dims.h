#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace milrun {

using std::ptrdiff_t;

/// A shape, strides or a list of axes. Held inline, because planning makes thousands of them.
class Dims {
 public:
  static constexpr int kCapacity = 10;

  Dims() = default;
  Dims(std::initializer_list<int> values) : Dims(std::span<const int>(values.begin(), values.size())) {}
  explicit Dims(std::span<const int> values) { append(values); }
  static Dims filled(int count, int value);
  /// 0, 1, ... count - 1.
  static Dims iota(int count);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int& operator[](int index) { return values_[index]; }
  int operator[](int index) const { return values_[index]; }
  int& back() { return values_[size_ - 1]; }
  int back() const { return values_[size_ - 1]; }
  int* begin() { return values_.data(); }
  int* end() { return begin() + size_; }
  const int* begin() const { return values_.data(); }
  const int* end() const { return begin() + size_; }

  void push_back(int value) {
    if (size_ == kCapacity) {
      overflow();
    }
    values_[size_++] = value;
  }
  void append(std::span<const int> values);
  void insert(int index, int value);
  void erase(int index);
  /// Entries first to last - 1.
  Dims slice(int first, int last) const;
  bool contains(int value) const { return std::find(begin(), end(), value) != end(); }
  /// The product of sizes that are not negative. Saturates at 2^62.
  int64_t product() const;

  bool operator==(const Dims& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  [[noreturn]] static void overflow();

  std::array<int, kCapacity> values_{};
  int size_ = 0;
};

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace milrun
