#include "support/op_cases.h"

#include <map>

namespace milrun::test {
namespace {

std::vector<OpCase>& valid_cases() {
  static std::vector<OpCase> cases;
  return cases;
}

/// Words that a parenthesis follows, and the last of them outside any block.
std::string find_calls(std::string_view snippet, std::set<std::string>& calls) {
  std::string last;
  int depth = 0;
  for (size_t at = 0; at < snippet.size(); ++at) {
    depth += (snippet[at] == '{' ? 1 : 0) - (snippet[at] == '}' ? 1 : 0);
    const size_t first = at == 0 ? 0 : snippet.find_last_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at - 1) + 1;
    if (snippet[at] == '(' && first < at) {
      const std::string& name = *calls.emplace(snippet.substr(first, at - first)).first;
      last = depth == 0 ? name : last;
    }
  }
  return last;
}

std::optional<ErrorKind> expected_error(std::string_view expected) {
  static const std::map<std::string_view, ErrorKind> kKinds{{"InvalidModel", ErrorKind::InvalidModel},
                                                            {"Unsupported", ErrorKind::Unsupported},
                                                            {"InvalidInput", ErrorKind::InvalidInput},
                                                            {"OutOfMemory", ErrorKind::OutOfMemory}};
  const auto found = kKinds.find(expected.substr(0, expected.find(':')));
  return found == kKinds.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Tensor> expected_values(std::string_view text) {
  std::vector<Tensor> values{take_literal(text)};
  while (text.starts_with(';')) {
    text.remove_prefix(1);
    values.push_back(take_literal(text));
  }
  EXPECT_EQ(text, "");
  return values;
}

void check_case(const OpCase& op_case) {
  SCOPED_TRACE(op_case.snippet);
  const std::string_view text = op_case.expected;
  if (const std::optional<ErrorKind> kind = expected_error(text)) {
    const std::string snippet = with_results(op_case.snippet, {literal("[0.]")});
    EXPECT_TRUE(fails_with(*kind, text.substr(text.find(':') + 2), [&] { TestModel(snippet, op_case.opset).run(); }));
    return;
  }
  const std::vector<Tensor> expected = expected_values(text);
  try {
    const std::vector<Tensor> results = TestModel(with_results(op_case.snippet, expected), op_case.opset).run();
    ASSERT_EQ(results.size(), expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_TRUE(matches(results[i], expected[i])) << "result " << i;
    }
  } catch (const Error& error) {
    ADD_FAILURE() << error.what();
  }
}

class OpCasesTest : public testing::Test {
 public:
  explicit OpCasesTest(std::vector<OpCase> cases) : cases_(std::move(cases)) {}

  void TestBody() override { std::ranges::for_each(cases_, check_case); }

 private:
  std::vector<OpCase> cases_;
};

}  // namespace

bool register_cases(const char* suite, std::span<const OpCase> cases) {
  std::map<std::string, std::vector<OpCase>> by_op;
  for (const OpCase& op_case : cases) {
    std::set<std::string> calls;
    by_op[find_calls(op_case.snippet, calls)].push_back(op_case);
    if (!expected_error(op_case.expected)) {
      valid_cases().push_back(op_case);
    }
  }
  for (const auto& group : by_op) {
    testing::RegisterTest(suite, group.first.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [cases = group.second]() -> testing::Test* { return new OpCasesTest(cases); });
  }
  return true;
}

std::vector<std::pair<std::string, int>> valid_snippets_and_opsets() {
  std::vector<std::pair<std::string, int>> snippets;
  for (const OpCase& op_case : valid_cases()) {
    snippets.emplace_back(with_results(op_case.snippet, expected_values(op_case.expected)), op_case.opset);
  }
  return snippets;
}

std::vector<std::string> case_programs() {
  std::vector<std::string> programs;
  for (const auto& [snippet, opset] : valid_snippets_and_opsets()) {
    programs.push_back(mil_program(snippet, opset));
  }
  return programs;
}

std::set<std::string> ops_with_cases() {
  std::set<std::string> calls;
  for (const OpCase& op_case : valid_cases()) {
    find_calls(op_case.snippet, calls);
  }
  return calls;
}

}  // namespace milrun::test
