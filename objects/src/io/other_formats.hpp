// Formats that Stigmo does not read. Each is refused by its name, with a way to convert it.
#pragma once

#include "io/text_cells.hpp"

namespace stigmo::detail {

enum class Wanted { map, graph };

/// Judges by the first bytes. A map in a format that Stigmo reads is refused only where a graph is wanted.
void refuse_other_binary_formats(const InputFile& file, Wanted wanted);

/// Judges by the first lines. Many of these formats would otherwise pass for a table or an edge list.
void refuse_other_text_formats(const TextLines& lines, Wanted wanted);

}  // namespace stigmo::detail
