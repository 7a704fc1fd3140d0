#pragma once

#include <stigmo/objects/files.hpp>
#include <string_view>

namespace stigmo::detail {

/// The order of Graph::names: by bytes, except that a number at the end counts, so "n2" comes before "n10".
bool name_precedes(std::string_view a, std::string_view b);

/// As read_graph, but refuses a file with weights, so that a caller who takes none does not lose them.
Graph read_unweighted_graph(const std::filesystem::path& path);

}  // namespace stigmo::detail
