#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

/// The nearest place at or before `place` where a character of UTF-8 starts.
std::size_t start_of_character(std::string_view text, std::size_t place) {
  while (place > 0 && place < text.size() && (text[place] & 0xc0) == 0x80) --place;
  return place;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
    if (text.starts_with("\u00a0")) text.remove_prefix(2);
    if (text.ends_with("\u00a0")) text.remove_suffix(2);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string excerpt(std::string_view text) {
  const std::size_t length = start_of_character(text, std::min<std::size_t>(text.size(), 60));
  std::string result{text.substr(0, length)};
  for (char& c : result) c = static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  return fmt::format("\"{}{}\"", result, length < text.size() ? "..." : "");
}

std::string shortened(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string{text};
  const std::string_view tail = text.substr(text.size() - max_bytes / 2);
  const auto* const first = std::ranges::find_if(tail, [](char c) { return (c & 0xc0) != 0x80; });
  return fmt::format("{}...{}", text.substr(0, start_of_character(text, max_bytes / 2)),
                     std::string_view{first, tail.end()});
}

std::string size_text(std::int64_t width, std::int64_t height, std::int64_t depth) {
  return depth == 0 ? fmt::format("{} × {}", width, height)
                    : fmt::format("{} × {} × {}", width, height, depth);
}

std::string list_names(const Names& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + shortened(name, 100);
  return shortened(list, 1000);
}

std::string suggest(std::string_view word, const Names& names) {
  const std::string typed = lower_case(word.substr(0, 100));
  const std::string* nearest = nullptr;
  std::size_t least = std::max<std::size_t>(2, typed.size() / 3) + 1;
  for (const std::string& name : names) {
    if (name.size() > 1000) continue;
    const bool overlaps = std::min(typed.size(), name.size()) >= 4 &&
                          (name.find(typed) != name.npos || typed.find(name) != typed.npos);
    const std::size_t distance = std::min(edit_distance(typed, lower_case(name)), overlaps ? 2 : least);
    if (distance < least && distance < name.size()) least = distance, nearest = &name;
  }
  if (nearest != nullptr) return fmt::format("; did you mean \"{}\"?", *nearest);
  return names.empty() ? "; there are none to choose from" : "; choose from " + list_names(names);
}

std::optional<std::size_t> find_among(const Names& names, const std::string& name, const std::string& owner,
                                      const char* kind, std::string& missing) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) return found - names.begin();
  missing = fmt::format("{} has no {} {}{}", owner, kind, excerpt(name), suggest(name, names));
  return {};
}

std::size_t index_among(const Names& names, const std::string& name, const std::string& owner,
                        const char* kind) {
  std::string missing;
  if (const auto index = find_among(names, name, owner, kind, missing)) return *index;
  throw InputError{missing};
}

std::string percentage_hint(double value) {
  if (!(value > 1 && std::isfinite(value))) return "";
  const std::string as_rate = fmt::format(
      "if it is a rate or a coefficient, divide it among {:g} or more shorter steps", std::ceil(value));
  if (value > 100) return "; it is a share for one step: " + as_rate;
  // Percentages are mostly round numbers, and a small number or a fraction may as well be a rate.
  if (value >= 5 && value == std::floor(value)) {
    return fmt::format("; it is a share, not a percentage: write {:g} for {:g}%, or, {}", value / 100, value,
                       as_rate);
  }
  return fmt::format("; it is a share for one step: {}, and if it means {:g}%, write {:g}", as_rate, value,
                     value / 100);
}

const Names& edge_names() {
  static const Names names{"torus", "box", "wrap-x", "wrap-y"};
  return names;
}

}  // namespace stigmo::detail
