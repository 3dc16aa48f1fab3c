#pragma once

#include <map>
#include <string>
#include <string_view>

namespace milrun {

/// A tree, because a file can choose names that all fall in one bucket of a hash table. Its keys start with their
/// hashes, because names share long prefixes.
template <class Name, class Item>
using NameMap = std::map<std::pair<size_t, Name>, Item>;

template <class Name>
std::pair<size_t, Name> name_key(Name name) {
  return {std::hash<std::string_view>()(name), std::move(name)};
}

/// Finds a number by name without a scan, so that a file with very many names cannot make reading quadratic.
class NameIndex {
 public:
  NameIndex() = default;
  /// The positions of things that have a `name`; of the first, where several share one.
  template <class Items>
  explicit NameIndex(const Items& items) {
    int position = 0;
    for (const auto& item : items) {
      numbers_.try_emplace(name_key(item.name), position++);
    }
  }

  /// Gives a new name the next number, counting from 0, and tells whether it was new.
  bool add(const std::string& name) {
    return numbers_.try_emplace(name_key(name), static_cast<int>(numbers_.size())).second;
  }
  void set(const std::string& name, int number) { numbers_[name_key(name)] = number; }
  /// -1 if the name is absent.
  int find(const std::string& name) const {
    const auto found = numbers_.find(name_key(name));
    return found == numbers_.end() ? -1 : found->second;
  }

 private:
  NameMap<std::string, int> numbers_;
};

}  // namespace milrun
