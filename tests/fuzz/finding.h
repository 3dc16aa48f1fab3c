#pragma once

#include <stdexcept>

namespace milrun::fuzz {

/// Checks a promise that the core keeps for every file. Nothing catches the exception, since it is not an Error.
inline void verify(bool condition, const char* promise) {
  if (!condition) {
    throw std::logic_error(promise);
  }
}

}  // namespace milrun::fuzz
