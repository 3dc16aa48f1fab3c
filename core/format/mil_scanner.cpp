#include "format/mil_scanner.h"

#include <array>
#include <charconv>
#include <cstdlib>

#include "base/error.h"

namespace milrun {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr std::array<bool, 256> kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 256; ++c) {
    table[c] = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c >= 128 ||
               std::string_view("_@.+-").find(static_cast<char>(c)) != std::string_view::npos;
  }
  return table;
}();

}  // namespace

MilScanner::MilScanner(std::string_view text)
    : text_(text), at_(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0) {}

char MilScanner::peek_past_blanks() {
  while (at_ < text_.size()) {
    const char c = text_[at_];
    if (c == ' ' || c == '\n' || c == '\r' || c == '\t') {
      ++at_;
    } else if (c == '/' && text_.substr(at_).starts_with("//")) {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else {
      return c;
    }
  }
  return 0;
}

void MilScanner::unexpected(std::string_view expected) {
  peek();
  const std::string_view found = text_.substr(at_, 24);
  // A last token with nothing after it may itself be cut.
  next_word();
  require(at_ < text_.size(), "the file is cut short: ", expected, " should follow");
  fail(ErrorKind::InvalidModel, "expected ", expected, " but found '", found.substr(0, found.find_first_of("\r\n")),
       "'");
}

void MilScanner::expect(char symbol) {
  if (!accept(symbol)) {
    unexpected(std::string{'\'', symbol, '\''});
  }
}

std::string_view MilScanner::next_word() {
  peek();
  const size_t start = at_;
  size_t end = start;
  while (end < text_.size() && kWordCharacters[static_cast<unsigned char>(text_[end])]) {
    ++end;
  }
  at_ = end;
  return text_.substr(start, end - start);
}

bool MilScanner::accept_word(std::string_view expected) {
  const size_t start = at_;
  const bool found = next_word() == expected;
  at_ = found ? at_ : start;
  return found;
}

void MilScanner::expect_word(std::string_view expected) {
  if (!accept_word(expected)) {
    unexpected(join({"'", expected, "'"}));
  }
}

void MilScanner::expect_end() {
  peek();
  require(at_ == text_.size(), "text follows the end of the program");
}

std::string_view MilScanner::word() {
  const std::string_view found = next_word();
  if (found.empty() || at_ == text_.size()) {
    unexpected("a name or a number");
  }
  return found;
}

int64_t MilScanner::integer() {
  const std::string_view digits = word();
  if (digits == "true" || digits == "false") {
    return digits == "true" ? 1 : 0;
  }
  int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  require(error == std::errc() && end == digits.data() + digits.size(), "'", digits, "' is not a 64-bit integer");
  return value;
}

double MilScanner::real() {
  const std::string digits(word());
  char* end = nullptr;
  const double value = std::strtod(digits.c_str(), &end);
  require(*end == 0, "'", digits, "' is not a number");
  return value;
}

void MilScanner::skip_quoted() {
  expect('"');
  size_t end = at_;
  while (end < text_.size() && text_[end] != '"') {
    end += text_[end] == '\\' ? 2 : 1;
  }
  at_ = std::min(end, text_.size());
  expect('"');
}

std::string MilScanner::quoted() {
  peek();
  const size_t start = at_ + 1;
  skip_quoted();
  std::string result;
  for (size_t i = start; i + 1 < at_; ++i) {
    const bool is_escaped = text_[i] == '\\';
    const char c = text_[is_escaped ? ++i : i];
    const size_t control = is_escaped ? std::string_view("nrt").find(c) : std::string_view::npos;
    result += control == std::string_view::npos ? c : "\n\r\t"[control];
  }
  return result;
}

void MilScanner::skip_group(char open, char close) {
  expect(open);
  for (size_t depth = 1; depth > 0;) {
    if (at_ == text_.size()) {
      expect(close);
    }
    const char c = text_[at_];
    if (c == '"') {
      skip_quoted();
    } else {
      depth = depth + (c == open ? 1 : 0) - (c == close ? 1 : 0);
      ++at_;
    }
  }
}

int MilScanner::line() const { return 1 + static_cast<int>(std::count(text_.begin(), text_.begin() + at_, '\n')); }

}  // namespace milrun
