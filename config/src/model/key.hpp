#pragma once

#include <limits>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <string_view>

#include "model/settings.hpp"

namespace stigmo::detail {

/// A place in the settings, whether or not anything is written there. Reading it as what it is not throws
/// an InputError that gives the file, line and dotted path. It refers to the settings, which outlive it.
class Key {
 public:
  explicit Key(const Setting& root) : setting_{&root}, nearest_{&root} {}

  explicit operator bool() const { return setting_ != nullptr; }
  template <class T>
  bool is() const {
    return setting_ != nullptr && std::holds_alternative<T>(setting_->value);
  }
  const std::string& name() const { return setting_->name; }
  bool is_override() const { return nearest_->is_override; }

  // Tables. One that is absent reads as empty.

  Key operator[](std::string_view name) const;
  std::vector<Key> members() const;
  /// Refuses any other key in this table.
  void allow(const Names& names) const;
  /// The one of these keys that is there, or an absent key. Refuses two.
  Key one_of(const Names& names) const;

  // Values. One that is absent is refused as missing.

  std::int64_t integer(std::int64_t least,
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// Finite.
  double number() const;
  /// What a cell can hold.
  float amount() const;
  float share() const;
  bool flag() const;
  const std::string& text() const;
  /// The position of this text among `words`.
  std::size_t keyword(const Names& words) const;
  /// A list of exactly `count` items, laid out as `form` shows.
  std::vector<Key> tuple(std::size_t count, std::string_view form) const;
  /// A list's items. A lone value is a list of one, and an absent one of none.
  std::vector<Key> items() const;

  /// "model.toml: line 3: world.width"
  std::string place() const;
  [[noreturn]] void refuse(std::string_view cause) const;
  /// Refuses, with what is written here and what would be right. A hint starts with "; ".
  [[noreturn]] void expect(std::string_view wanted, std::string_view hint = {}) const;

 private:
  Key(const Key& parent, const Setting* setting, std::string_view name);
  std::vector<Key> children() const;

  const Setting* setting_;
  const Setting* nearest_;  ///< this setting or, if it is absent, the nearest table above it
  std::string path_;
};

/// Calls `action`, and puts `place` before the message of any InputError.
template <class Action>
auto at_place(const std::string& place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError{place + ": " + error.what()};
  }
}

}  // namespace stigmo::detail
