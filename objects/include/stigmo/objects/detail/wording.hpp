// Users' words, and what to say when they are wrong: alike in the library, in model files and in Python.
#pragma once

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
/// A path, a key or a message that may hold users' text, with its middle left out if it is over `most` bytes.
std::string shortened(std::string_view text, std::size_t most = 400);

/// "a, b, c"
std::string list_names(const Names& names);

template <class Part>
Names names_of(const std::vector<Part>& parts) {
  Names names;
  names.reserve(parts.size());
  for (const Part& part : parts) names.push_back(part.name);
  return names;
}

/// The end of a message about an unknown word: the name that it is nearest to, or else all of them.
std::string suggest(std::string_view word, const Names& names);

/// The place of `name` among `names`. Otherwise throws InputError: "<owner> has no <kind> ...".
std::size_t index_among(const Names& names, const std::string& name, const std::string& owner,
                        const char* kind);

/// The end of a message about a number that is no share: what to write if it is a percentage or a rate.
std::string percentage_hint(double value);

/// In the order of Edges.
const Names& edge_names();

}  // namespace stigmo::detail
