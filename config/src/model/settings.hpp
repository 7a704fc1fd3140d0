// A model file as a tree of values, each of which records where it was written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stigmo/objects/detail/wording.hpp>
#include <string>
#include <variant>
#include <vector>

namespace stigmo::detail {

struct Setting {
  struct Table {};
  struct List {};

  std::string name;    ///< in a list, the position from 0
  std::string origin;  ///< "model.toml: line 3", or the override
  std::variant<Table, List, bool, std::int64_t, double, std::string> value;
  std::vector<Setting> children;  ///< in a table, sorted by name
  bool is_override = false;
};

/// The keys at the top level of a model file.
const Names& top_keys();

Setting read_settings(const std::filesystem::path& file);

/// The setting at a dotted path. One that is absent is added as an empty table from `origin`.
Setting& find_or_add(Setting& root, const std::string& path, const std::string& origin);

/// Applies "KEY=VALUE". A value that is not valid TOML is taken as text, so a shell needs no inner quotes.
void override_setting(Setting& root, const std::string& assignment);
/// As `override_setting`, for a table that is not a whole model.
void override_within(Setting& table, const std::string& assignment);

}  // namespace stigmo::detail
