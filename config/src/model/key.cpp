#include "model/key.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/kernels/detail/field/field_view.hpp>

namespace stigmo::detail {
namespace {

std::string describe(const Setting& setting) {
  if (const auto* text = std::get_if<std::string>(&setting.value)) return "the text " + excerpt(*text);
  if (const auto* whole = std::get_if<std::int64_t>(&setting.value)) return std::to_string(*whole);
  if (const auto* real = std::get_if<double>(&setting.value)) return fmt::format("{}", *real);
  if (const auto* flag = std::get_if<bool>(&setting.value)) return *flag ? "true" : "false";
  if (std::holds_alternative<Setting::Table>(setting.value)) return "a table";
  return fmt::format("a list of {}", setting.children.size());
}

}  // namespace

Key::Key(const Key& parent, const Setting* setting, std::string_view name)
    : setting_{setting},
      nearest_{setting != nullptr ? setting : parent.nearest_},
      path_{parent.path_ + (parent.path_.empty() ? "" : ".") + shortened(name, 100)} {}

std::vector<Key> Key::children() const {
  std::vector<Key> keys;
  for (const Setting& child : setting_->children) keys.push_back({*this, &child, child.name});
  return keys;
}

Key Key::operator[](std::string_view name) const {
  if (!*this) return {*this, nullptr, name};
  if (!is<Setting::Table>()) expect("a table");
  const auto& all = setting_->children;
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Setting& child) { return child.name == name; });
  return {*this, found == all.end() ? nullptr : &*found, name};
}

std::vector<Key> Key::members() const {
  if (!*this) return {};
  if (!is<Setting::Table>()) expect("a table");
  return children();
}

void Key::allow(const Names& names) const {
  for (const Key& member : members()) {
    if (std::find(names.begin(), names.end(), member.name()) != names.end()) continue;
    // A line added at the end of a file falls into its last table.
    const bool belongs_on_top = member.name() == "steps" || member.name() == "seed";
    member.refuse("unknown key" + (belongs_on_top ? "; it belongs at the top, above every [table]"
                                                  : suggest(member.name(), names)));
  }
}

Key Key::one_of(const Names& names) const {
  Key found = (*this)[names.front()];
  for (std::size_t i = 1; i < names.size(); ++i) {
    const Key other = (*this)[names[i]];
    if (other && found)
      other.refuse(fmt::format("cannot stand beside {}; give one of {}", found.name(), list_names(names)));
    if (other) found = other;
  }
  return found;
}

std::int64_t Key::integer(std::int64_t least, std::int64_t most) const {
  // 1e6 is how many people write a million.
  const double real = is<double>() ? std::get<double>(setting_->value) : 0.5;
  if (is<std::int64_t>() || (real == std::floor(real) && std::abs(real) <= 0x1p53)) {
    const auto whole =
        is<double>() ? static_cast<std::int64_t>(real) : std::get<std::int64_t>(setting_->value);
    if (whole >= least && whole <= most) return whole;
  }
  const bool unbounded = most == std::numeric_limits<std::int64_t>::max();
  expect(fmt::format("a whole number from {} to {}", least, unbounded ? "2^63 - 1" : std::to_string(most)));
}

double Key::number() const {
  if (is<std::int64_t>()) return static_cast<double>(std::get<std::int64_t>(setting_->value));
  if (!is<double>() || !std::isfinite(std::get<double>(setting_->value))) expect("a finite number");
  return std::get<double>(setting_->value);
}

float Key::amount() const {
  if (std::abs(number()) > value_limit) expect(fmt::format("at most {} in size", value_limit));
  return static_cast<float>(number());
}

float Key::share() const {
  const double value = number();
  if (value >= 0 && value <= 1) return static_cast<float>(value);
  expect("from 0 to 1", percentage_hint(value));
}

bool Key::flag() const {
  if (!is<bool>()) expect("true or false");
  return std::get<bool>(setting_->value);
}

const std::string& Key::text() const {
  if (!is<std::string>()) expect("text in quotes");
  return std::get<std::string>(setting_->value);
}

std::size_t Key::keyword(const Names& words) const {
  if (!is<std::string>()) expect("one of " + list_names(words));
  const auto found = std::find(words.begin(), words.end(), text());
  if (found == words.end()) refuse(excerpt(text()) + " is unknown" + suggest(text(), words));
  return found - words.begin();
}

std::vector<Key> Key::tuple(std::size_t count, std::string_view form) const {
  if (!is<Setting::List>() || setting_->children.size() != count) expect(form);
  return children();
}

std::vector<Key> Key::items() const {
  if (!*this) return {};
  return is<Setting::List>() ? children() : std::vector{*this};
}

std::string Key::place() const { return path_.empty() ? nearest_->origin : nearest_->origin + ": " + path_; }

void Key::refuse(std::string_view cause) const { throw InputError{fmt::format("{}: {}", place(), cause)}; }

void Key::expect(std::string_view wanted, std::string_view hint) const {
  const std::string fault = *this ? fmt::format("must be {}, not {}", wanted, describe(*setting_))
                                  : fmt::format("is missing; it must be {}", wanted);
  throw InputError{fmt::format("{} {}{}", place(), fault, hint)};
}

}  // namespace stigmo::detail
