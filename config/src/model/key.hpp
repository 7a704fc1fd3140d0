#pragma once

#include <limits>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <string_view>

#include "model/settings.hpp"

namespace stigmo::detail {

/// A path into the settings, whether or not a value is there. Reading it as the wrong type throws an
/// InputError that gives the file, line and dotted path. The settings must outlive the key.
class Key {
 public:
  explicit Key(const Setting& root) : setting_{&root}, nearest_{&root} {}

  explicit operator bool() const { return setting_ != nullptr; }
  template <class T>
  bool is() const {
    return setting_ != nullptr && std::holds_alternative<T>(setting_->value);
  }
  const std::string& name() const { return setting_->name; }
  const Setting& setting() const { return *setting_; }
  bool is_override() const { return nearest_->is_override; }

  // Tables. An absent table reads as empty.

  Key operator[](std::string_view name) const;
  std::vector<Key> members() const;
  /// Refuses any other key in this table.
  void allow(const Names& names) const;
  /// Whichever of these keys is present, or else an absent key. Refuses a table that has two of them.
  Key one_of(const Names& names) const;

  // Values. An absent value is refused as missing.

  std::int64_t integer(std::int64_t least,
                       std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  /// A finite number.
  double number() const;
  /// A number that a cell can hold.
  float amount() const;
  float share() const;
  bool flag() const;
  const std::string& text() const;
  /// The position of this text among `words`.
  std::size_t keyword(const Names& words) const;
  /// The one of `words` that this text is.
  std::string word_of(const Names& words) const { return words[keyword(words)]; }
  /// A list of exactly `count` items, laid out as `form` shows.
  std::vector<Key> tuple(std::size_t count, std::string_view form) const;
  /// A list's items. A lone value counts as a list of one item, and an absent key as an empty list.
  std::vector<Key> items() const;

  /// "model.toml: line 3: world.width"
  std::string place() const;
  [[noreturn]] void refuse(std::string_view cause) const;
  /// Throws an error that gives the written value and the `wanted` one. A hint starts with "; ".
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
