// Helpers for names that users type and for error messages, shared by the library, model files and Python.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stigmo::detail {

using Names = std::vector<std::string>;

/// `text` without the spaces around it, no-break ones included.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// Users' text for a message: in quotes, cut short, and without control characters.
std::string excerpt(std::string_view text);
/// A path, a key or a message that may hold users' text, with its middle left out if it is over `max_bytes`
/// bytes.
std::string shortened(std::string_view text, std::size_t max_bytes = 400);

/// "64 × 48", or with a depth other than 0 "64 × 48 × 32".
std::string size_text(std::int64_t width, std::int64_t height, std::int64_t depth);

/// "a, b, c"
std::string list_names(const Names& names);

template <class Part>
Names names_of(const std::vector<Part>& parts) {
  Names names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.name);
  return names;
}

/// The end of a message about an unknown word. It suggests the nearest name, or else lists all names.
std::string suggest(std::string_view word, const Names& names);

/// The index of `name` in `names`. If it is absent, sets `missing` to "<owner> has no <kind> ...".
std::optional<std::size_t> find_among(const Names& names, const std::string& name, const std::string& owner,
                                      const char* kind, std::string& missing);
/// The same, but throws that message as an InputError.
std::size_t index_among(const Names& names, const std::string& name, const std::string& owner,
                        const char* kind);

/// The end of a message about a share that is above 1: what to write if a percentage or a rate was meant.
std::string percentage_hint(double value);

/// In the order of Edges.
const Names& edge_names();

}  // namespace stigmo::detail
