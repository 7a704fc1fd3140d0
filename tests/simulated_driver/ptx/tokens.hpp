#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string_view>

#include "failure.hpp"
#include "ptx/module.hpp"

namespace simulated::ptx {

/// Cuts PTX into words (dots included), quoted strings and single marks. The end is an empty token.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_{text} { next(); }

  std::string_view peek() const { return token_; }
  int line() const { return line_; }
  bool at_number() const { return token_ == "-" || (!token_.empty() && std::isdigit(token_[0])); }

  std::string_view next() {
    const std::string_view taken = token_;
    skip_blanks();
    std::size_t length = 0;
    while (length < rest_.size() && in_word(rest_[length])) {
      length += rest_.substr(length + 1).starts_with("::") ? 3 : 1;
    }
    if (rest_.starts_with('"')) length = rest_.find('"', 1) + 1;
    token_ = rest_.substr(0, std::max<std::size_t>(length, 1));
    rest_.remove_prefix(token_.size());
    return taken;
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    next();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(fmt::format("expected '{}' before", token), token_);
  }

  void skip_past(std::string_view token) {
    while (!token_.empty() && token_ != token) next();
    expect(token);
  }

  void skip_line(int line) {
    while (!token_.empty() && line_ == line) next();
  }

  /// An integer, or the bits of a float written as 0f... or 0d...
  Word number() {
    if (accept("-")) return -number();
    const std::string_view token = next();
    const bool hexadecimal = token.size() > 2 && token[0] == '0' && std::isalpha(token[1]);
    const char* const end = token.end() - token.ends_with('U');
    Word value = 0;
    const auto read =
        std::from_chars(token.begin() + (hexadecimal ? 2 : 0), end, value, hexadecimal ? 16 : 10);
    if (read.ec != std::errc{} || read.ptr != end) refuse("unknown number", token);
    return value;
  }

  [[noreturn]] void refuse(std::string_view problem, std::string_view token) const {
    violate(CUDA_ERROR_INVALID_PTX, "PTX near line {}: {} '{}'", line_, problem, token);
  }

 private:
  static bool in_word(char c) { return std::isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }

  void skip_blanks() {
    while (!rest_.empty()) {
      std::size_t length = std::isspace(rest_[0]) ? 1 : 0;
      if (rest_.starts_with("//")) length = std::min(rest_.find('\n'), rest_.size());
      if (rest_.starts_with("/*")) length = std::min(rest_.find("*/"), rest_.size() - 2) + 2;
      if (length == 0) return;
      line_ += static_cast<int>(std::count(rest_.begin(), rest_.begin() + length, '\n'));
      rest_.remove_prefix(length);
    }
  }

  std::string_view rest_, token_;
  int line_ = 1;
};

}  // namespace simulated::ptx
