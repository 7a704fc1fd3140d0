#include "sweep/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo {
namespace detail {
namespace {

/// Splits at each `separator` that is outside quotes and brackets.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  int depth = 0;
  char quote = 0;
  for (const char c : text) {
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if ((c == '"' || c == '\'') && (depth > 0 || trim(parts.back()).empty())) {
      quote = c;
    } else if (c == separator && depth == 0) {
      parts.emplace_back();
      continue;
    } else {
      depth += int{c == '[' || c == '{'} - int{c == ']' || c == '}'};
    }
    parts.back() += c;
  }
  return parts;
}

/// Nothing unless all parts of the text are numbers.
std::vector<double> numbers_between_colons(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& part : split_outside_brackets(text, ':')) {
    const std::optional<double> number = as_double(as_number(trim(part)));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

SweepCell as_number(std::string_view text) {
  std::string digits{text.substr(text.starts_with('+') ? 1 : 0)};
  std::erase(digits, '_');
  const auto reads_as = [&](auto& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && *end == '\0';
  };
  if (int64 whole = 0; reads_as(whole)) return whole;
  if (double real = 0; reads_as(real) && std::isfinite(real)) return real;
  return {};
}

std::optional<double> as_double(const SweepCell& cell) {
  if (const auto* whole = std::get_if<int64>(&cell)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  return {};
}

Axis::Axis(const Variation& variation) : key_{trim(variation.key)}, is_column_{variation.is_column} {
  if (key_.empty() || key_.find_first_of("=\r\n") != key_.npos)
    refuse("a key is a dotted path, such as fields.trail.diffusion");
  if (variation.values.empty()) refuse("it has no values");
  for (const std::string& value : variation.values) {
    Item item{std::string{trim(value)}, size_};
    if (item.text.empty() || item.text.find_first_of("\r\n") != item.text.npos)
      refuse("a value is empty, or has a line break");
    if (!is_column_) read_range(item);
    size_ += item.count;
    if (size_ > max_sweep_runs) refuse(fmt::format("a sweep has at most {} runs", max_sweep_runs));
    items_.push_back(std::move(item));
  }
}

void Axis::read_range(Item& item) const {
  std::vector<double> numbers = numbers_between_colons(item.text);
  if (numbers.size() < 2) return;
  if (numbers.size() == 2) numbers.push_back(1);
  const auto whole = [&](double number) { return std::round(number * item.scale); };
  const auto is_whole = [&](double number) {
    return std::abs(whole(number)) < 1e15 && whole(number) / item.scale == number;
  };
  for (; !std::all_of(numbers.begin(), numbers.end(), is_whole); item.scale *= 10) {
    if (item.scale > 1e21)
      refuse(
          fmt::format("the range {} needs more than 15 digits; list its values", shortened(item.text, 60)));
  }
  item.first = static_cast<int64>(whole(numbers[0]));
  item.step = static_cast<int64>(whole(numbers[2]));
  item.count = item.step == 0 ? 0 : (static_cast<int64>(whole(numbers[1])) - item.first) / item.step + 1;
  if (numbers.size() > 3 || item.count < 2) {
    refuse(fmt::format(
        "{} is no range; write FIRST:LAST:STEP with a step that leads from the first to the last, "
        "such as 0.1:0.5:0.1",
        shortened(item.text, 60)));
  }
}

std::string Axis::operator[](int64 index) const {
  const Item& item = *std::prev(std::partition_point(
      items_.begin(), items_.end(), [&](const Item& other) { return other.start <= index; }));
  if (item.step == 0) return item.text;
  return fmt::format("{}", static_cast<double>(item.first + (index - item.start) * item.step) / item.scale);
}

std::vector<int64> Axis::column_samples() const {
  std::set<int64> indices;
  std::set<std::string_view> texts;
  std::vector<std::pair<double, int64>> numbers;
  bool has_fraction = false;
  for (const Item& item : items_) {
    const std::optional<double> number = as_double(as_number(item.text));
    if (number) numbers.emplace_back(*number, item.start);
    if (number ? *number != std::floor(*number) && !std::exchange(has_fraction, true)
               : texts.insert(item.text).second)
      indices.insert(item.start);
  }
  if (!numbers.empty()) indices.insert({std::ranges::min(numbers).second, std::ranges::max(numbers).second});
  return {indices.begin(), indices.end()};
}

std::vector<int64> Axis::samples() const {
  if (is_column_) return column_samples();
  std::vector<int64> indices;
  for (const Item& item : items_) {
    indices.push_back(item.start);
    if (item.count > 1) indices.push_back(item.start + 1);
    if (item.count > 2) indices.push_back(item.start + item.count - 1);
  }
  return indices;
}

std::string Axis::text() const {
  std::string joined;
  for (const Item& item : items_) joined += (joined.empty() ? "" : ",") + item.text;
  return is_column_ ? fmt::format("{} rows #{:016x}", size_, checksum(joined)) : joined;
}

void Axis::refuse(const std::string& cause) const {
  throw InputError{fmt::format("cannot vary {}: {}", excerpt(key_), cause)};
}

}  // namespace detail

Variation Variation::parse(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) {
    throw InputError{
        fmt::format("cannot vary {}: write KEY=A,B,C or KEY=FIRST:LAST:STEP, such as "
                    "fields.trail.diffusion=0.1,0.2",
                    detail::excerpt(text))};
  }
  return {std::string{text.substr(0, equals)}, detail::split_outside_brackets(text.substr(equals + 1), ',')};
}

}  // namespace stigmo
