#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace milrun::fuzz {

/// Reads a model in either form, changes a few things about its default function, and writes that as MIL text.
/// Unlike a change to its bytes, this nearly always leaves a model that gets past the readers. Ops and arguments of
/// `donor` are mixed in, unless it is empty. Gives nothing if a model cannot be read.
std::string mutate_program(std::string_view model, std::string_view donor, uint32_t seed);

}  // namespace milrun::fuzz
