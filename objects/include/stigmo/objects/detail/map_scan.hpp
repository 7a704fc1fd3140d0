#pragma once

#include <functional>
#include <span>
#include <stigmo/objects/files.hpp>

namespace stigmo::detail {

inline constexpr std::int32_t longest_map_side = 1 << 24;

enum class MapUse { values, walls };

/// The rows of all layers together.
inline std::int32_t rows_of(MapSize size) { return size.height * (size.depth == 0 ? 1 : size.depth); }

/// Receives a map's rows from the top, layer by layer. `size.height` is 0 when the format does not state it
/// beforehand.
using RowVisitor = std::function<void(MapSize size, std::span<const float> row)>;

/// Passes each row of a map to `visit` (for walls, as 0 and 1) and returns the size. It holds one row at a
/// time, except for the formats that docs/maps.md lists under Limits. Throws as read_map does, perhaps after
/// some rows.
MapSize scan_map(const std::filesystem::path& path, MapUse use, MapSize expected, const RowVisitor& visit);

}  // namespace stigmo::detail
