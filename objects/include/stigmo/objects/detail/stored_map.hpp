#pragma once

#include <mutex>
#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/objects/detail/map_scan.hpp>

namespace stigmo::detail {

/// A packed row of a map: the bits of a float for each cell or, for walls, one bit for each cell.
using MapRow = std::span<const uint32>;

inline bool is_wall_in(MapRow row, int64 x) { return (row[x / 32] >> x % 32 & 1) != 0; }

/// Some rows of a map.
struct MapBand {
  Rows rows{};
  int32 height = 0;  ///< of the map
  int64 row_words = 0;
  std::vector<uint32> words;

  MapRow row(int32 y) const { return MapRow{words}.subspan(rows.index_of(y, height) * row_words, row_words); }
  /// An empty band has no walls.
  bool is_wall(Cell cell) const { return !words.empty() && is_wall_in(row(cell.y), cell.x); }
};

/// A map that has been checked, and that need not be entirely in memory. The other rows stay in the map's
/// file, so that no rank of a job holds all of a large map. Thread-safe.
///
/// Member functions that read the file again throw InputError if the rows that they need have changed.
class StoredMap {
 public:
  /// Throws as read_map does. The whole map stays in memory if it takes at most `max_held_bytes`, or if it
  /// comes from a pipe.
  StoredMap(std::filesystem::path path, MapUse use, MapSize expected, int64 max_held_bytes = 4 << 20);
  /// Keeps the whole map in memory.
  explicit StoredMap(const Walls& walls);
  explicit StoredMap(const Raster<float>& values);

  MapSize size() const { return size_; }
  /// Both checksums cover the cells as laid out in a Raster<float>, or in Walls of 0 and 1.
  uint64 checksum() const { return checksum_; }
  const std::string& wide_checksum() const { return wide_checksum_; }

  /// Keeps these rows in memory, in place of any others. Does nothing if they are in memory already.
  void hold(Rows rows) const;
  /// Calls `visit` for each of the rows, from the top of the map, for as long as that returns true.
  void for_each_row(Rows rows, const std::function<bool(int32 y, MapRow row)>& visit) const;
  MapBand copy(Rows rows) const;

 private:
  template <class T>
  void keep(const Raster<T>& map);
  /// The band that is in memory, or null unless it has all of `rows`.
  std::shared_ptr<const MapBand> held(Rows rows) const;
  void read_again(int32 end, const std::function<bool(int32 y, MapRow row)>& visit) const;

  std::filesystem::path path_;
  MapUse use_ = MapUse::walls;
  MapSize expected_;
  MapSize size_;
  uint64 checksum_ = 0;
  std::string wide_checksum_;
  std::vector<uint32> row_checksums_;

  mutable std::mutex mutex_;
  mutable std::shared_ptr<const MapBand> held_;
};

/// NeighborTable::walled, or walled_hexagonal, for walls that need not be in memory.
NeighborTable table_with_walls(std::shared_ptr<const StoredMap> walls, Edges edges, bool is_hexagonal);

}  // namespace stigmo::detail
