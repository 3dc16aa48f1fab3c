#include "support/op_cases.h"

#include <map>

namespace milrun::test {
namespace {

std::set<std::string>& called_ops() {
  static std::set<std::string> ops;
  return ops;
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

void check_case(const OpCase& op_case) {
  SCOPED_TRACE(op_case.snippet);
  std::string_view text = op_case.expected;
  if (const std::optional<ErrorKind> kind = expected_error(text)) {
    const std::string snippet = with_results(op_case.snippet, {literal("[0.]")});
    EXPECT_TRUE(fails_with(*kind, text.substr(text.find(':') + 2), [&] { TestModel(snippet, op_case.opset).run(); }));
    return;
  }
  std::vector<Tensor> expected{take_literal(text)};
  while (text.starts_with(';')) {
    text.remove_prefix(1);
    expected.push_back(take_literal(text));
  }
  ASSERT_EQ(text, "");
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
    std::set<std::string> uncounted;
    by_op[find_calls(op_case.snippet, expected_error(op_case.expected) ? uncounted : called_ops())].push_back(op_case);
  }
  for (const auto& group : by_op) {
    testing::RegisterTest(suite, group.first.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [cases = group.second]() -> testing::Test* { return new OpCasesTest(cases); });
  }
  return true;
}

const std::set<std::string>& ops_with_cases() { return called_ops(); }

}  // namespace milrun::test
