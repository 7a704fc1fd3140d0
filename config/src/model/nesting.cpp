#include "model/nesting.hpp"

#include <algorithm>
#include <string>

namespace stigmo::detail {
namespace {

/// The place of the last character of the string that opens at `start`.
std::size_t end_of_toml_string(std::string_view toml, std::size_t start) {
  const char quote = toml[start];
  const std::string triple(3, quote);
  const bool is_multiline = toml.substr(start).starts_with(triple);
  for (std::size_t at = start + (is_multiline ? 3 : 1); at < toml.size(); ++at) {
    if (toml[at] == '\\' && quote == '"') {
      ++at;
    } else if (!is_multiline && (toml[at] == quote || toml[at] == '\n')) {
      return at;
    } else if (is_multiline && toml.substr(at).starts_with(triple)) {
      // Such a string may end in quotes of its own.
      return std::min(toml.find_first_not_of(quote, at), toml.size()) - 1;
    }
  }
  return toml.size();
}

}  // namespace

std::optional<std::size_t> first_line_nested_too_deeply(std::string_view toml) {
  int parts = 1;
  int brackets = 0;
  for (std::size_t at = 0; at < toml.size(); ++at) {
    const char c = toml[at];
    if (c == '"' || c == '\'') at = end_of_toml_string(toml, at);
    if (c == '#') at = std::min(toml.find('\n', at), toml.size()) - 1;
    if (c == '.') ++parts;
    if (c == '=' || c == ',' || c == '\n') parts = 1;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') brackets = std::max(brackets - 1, 0);
    if (parts > deepest_nesting || brackets > deepest_nesting)
      return 1 + std::ranges::count(toml.substr(0, at), '\n');
  }
  return {};
}

}  // namespace stigmo::detail
