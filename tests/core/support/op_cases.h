#pragma once

#include <set>
#include <span>
#include <string>

#include "support/test_model.h"

namespace milrun::test {

struct OpCase {
  /// See test_model.h. If it names no outputs, its last statement is a bare call whose results are the outputs.
  const char* snippet;
  /// The outputs as literals with `;` between them, or an ErrorKind's name, a colon and a part of the message.
  const char* expected;
  int opset = kDefaultOpset;
};

/// Makes a test in `suite` for each op that some case ends with.
bool register_cases(const char* suite, std::span<const OpCase> cases);

/// Every registered case that expects values, with its outputs declared.
std::vector<std::pair<std::string, int>> valid_snippets_and_opsets();
/// The same cases, each as the text of a model.mil.
std::vector<std::string> case_programs();

/// The ops that are called by some registered case that expects values.
std::set<std::string> ops_with_cases();

}  // namespace milrun::test
