#pragma once

#include <optional>
#include <string_view>

namespace stigmo::detail {

/// Far more than any model needs.
inline constexpr int deepest_nesting = 16;

/// The number, from 1, of the first line of TOML with a dotted key of more parts than that, or with brackets
/// nested deeper. This must be asked before the text is parsed: the parser recurses once for each part of a
/// key, with no limit, and so overflows the stack.
std::optional<std::size_t> first_line_nested_too_deeply(std::string_view toml);

}  // namespace stigmo::detail
