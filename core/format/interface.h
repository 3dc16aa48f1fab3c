// Joins what a description says of inputs and outputs with the types that the program declares. The program's types
// are what runs, so a description may narrow them but never widen them.
#pragma once

#include "format/description.h"

namespace milrun {

/// Gives each function its signature, and puts its inputs and outputs in that order. Returns the default's position.
int apply_description(std::vector<Function>& functions, const Description& description);

/// The input or state that `value` is, with the shapes that `described` allows.
Feature input_feature(const Value& value, Feature described);
Feature output_feature(const Value& value, Feature described);

/// The type of a feature that no program declares.
Value value_of(const Feature& described);

}  // namespace milrun
