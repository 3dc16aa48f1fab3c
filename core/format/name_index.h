#pragma once

#include <string>
#include <unordered_map>

namespace milrun {

/// Finds a number by name in constant time, so that a file with very many names cannot make reading quadratic.
class NameIndex {
 public:
  NameIndex() = default;
  /// The positions of things that have a `name`; of the first, where several share one.
  template <class Items>
  explicit NameIndex(const Items& items) {
    int position = 0;
    for (const auto& item : items) {
      numbers_.try_emplace(item.name, position++);
    }
  }

  /// Gives a new name the next number, counting from 0, and tells whether it was new.
  bool add(const std::string& name) { return numbers_.try_emplace(name, static_cast<int>(numbers_.size())).second; }
  void set(const std::string& name, int number) { numbers_[name] = number; }
  /// -1 if the name is absent.
  int find(const std::string& name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? -1 : found->second;
  }

 private:
  std::unordered_map<std::string, int> numbers_;
};

}  // namespace milrun
