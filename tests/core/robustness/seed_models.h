// Valid models for mutations to start from, for each fuzz target. See fuzz/exercise.h for their forms.
#pragma once

#include <string>
#include <vector>

namespace milrun::test {

std::vector<std::string> text_seeds();
std::vector<std::string> protobuf_seeds();
std::vector<std::string> weight_seeds();
/// The text and protobuf seeds.
std::vector<std::string> runnable_seeds();

}  // namespace milrun::test
