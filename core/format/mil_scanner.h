#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace milrun {

/// The tokens of MIL text. MIL reserves no words, so the parser asks for the token that it expects.
class MilScanner {
 public:
  explicit MilScanner(std::string_view text);

  /// The next token's first character, or 0 at the end.
  char peek() {
    if (at_ < text_.size() && static_cast<unsigned char>(text_[at_]) > '/') {
      return text_[at_];
    }
    return peek_past_blanks();
  }
  bool accept(char symbol) {
    const bool found = peek() == symbol;
    at_ += found ? 1 : 0;
    return found;
  }
  void expect(char symbol);
  bool accept_word(std::string_view expected);
  void expect_word(std::string_view expected);
  void expect_end();

  /// A name or a number.
  std::string_view word();
  int64_t integer();
  double real();
  /// A quoted string, with its escapes resolved.
  std::string quoted();
  /// Calls `read_item` for each entry of a comma-separated list.
  template <class ReadItem>
  void list(char open, char close, ReadItem read_item) {
    expect(open);
    if (!accept(close)) {
      do {
        read_item();
      } while (accept(','));
      expect(close);
    }
  }
  /// Skips from `open` to its matching `close`.
  void skip_group(char open, char close);

  size_t position() const { return at_; }
  void rewind(size_t position) { at_ = position; }
  int line() const;

 private:
  char peek_past_blanks();
  std::string_view next_word();
  void skip_quoted();
  [[noreturn]] void unexpected(std::string_view expected);

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace milrun
