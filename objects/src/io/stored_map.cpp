#include <algorithm>
#include <cstring>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/stored_map.hpp>

namespace stigmo::detail {
namespace {

int64 words_in_map_row(MapUse use, int64 width) {
  return use == MapUse::walls ? divide_up(width, 32) : width;
}

uint32 checksum_of_map_row(MapRow row) {
  return static_cast<uint32>(checksum({reinterpret_cast<const char*>(row.data()), row.size_bytes()}));
}

/// Packs rows of cells into words, and computes their checksum on the way.
class RowPacker {
 public:
  /// The result lasts until the next call.
  template <class T>
  MapRow pack(MapUse use, std::span<const T> cells) {
    words_.assign(words_in_map_row(use, std::ssize(cells)), 0);
    if (use == MapUse::values) {
      std::memcpy(words_.data(), cells.data(), cells.size_bytes());
      sum.add(std::as_bytes(cells));
      return words_;
    }
    walls_.resize(cells.size());
    std::ranges::transform(cells, walls_.begin(), [](T cell) { return cell != 0; });
    for (std::size_t x = 0; x < walls_.size(); ++x) words_[x / 32] |= uint32{walls_[x]} << x % 32;
    sum.add(std::as_bytes(std::span{walls_}));
    return words_;
  }

  RunningChecksum sum;

 private:
  std::vector<uint32> words_;
  std::vector<uint8> walls_;
};

}  // namespace

StoredMap::StoredMap(std::filesystem::path path, MapUse use, MapSize expected, int64 max_held_bytes)
    : path_{std::move(path)}, use_{use}, expected_{expected} {
  std::error_code ignored;
  const bool can_read_again = is_regular_file(path_, ignored);
  std::optional<std::vector<uint32>> all{std::in_place};
  RowPacker packer;
  size_ = scan_map(path_, use, expected, [&](MapSize stated, std::span<const float> cells) {
    const MapRow row = packer.pack(use, cells);
    row_checksums_.push_back(checksum_of_map_row(row));
    const int64 rows = max<int64>(rows_of(stated), std::ssize(row_checksums_));
    if (can_read_again && rows * std::ssize(row) * int64{sizeof(uint32)} > max_held_bytes) all.reset();
    if (all) all->insert(all->end(), row.begin(), row.end());
  });
  checksum_ = packer.sum.value();
  wide_checksum_ = packer.sum.wide_value();
  if (!all) return;
  held_ = std::make_shared<MapBand>(
      MapBand{{0, rows_of(size_)}, rows_of(size_), words_in_map_row(use, size_.width), std::move(*all)});
}

StoredMap::StoredMap(const Walls& walls) { keep(walls); }
StoredMap::StoredMap(const Raster<float>& values) : use_{MapUse::values} { keep(values); }

template <class T>
void StoredMap::keep(const Raster<T>& map) {
  size_ = {map.width, map.height, map.depth};
  MapBand all{{0, rows_of(size_)}, rows_of(size_), words_in_map_row(use_, map.width)};
  all.words.reserve(all.row_words * all.height);
  RowPacker packer;
  for (int32 y = 0; y < all.height; ++y) {
    const MapRow row = packer.pack(use_, std::span{&map(0, y), static_cast<std::size_t>(map.width)});
    all.words.insert(all.words.end(), row.begin(), row.end());
  }
  checksum_ = packer.sum.value();
  wide_checksum_ = packer.sum.wide_value();
  held_ = std::make_shared<MapBand>(std::move(all));
}

std::shared_ptr<const MapBand> StoredMap::held(Rows rows) const {
  const std::lock_guard lock{mutex_};
  if (!held_ || held_->rows.count == rows_of(size_)) return held_;
  return held_->rows.index_of(rows.first, rows_of(size_)) + rows.count <= held_->rows.count ? held_ : nullptr;
}

void StoredMap::hold(Rows rows) const {
  if (held(rows)) return;
  auto band = std::make_shared<const MapBand>(copy(rows));
  const std::lock_guard lock{mutex_};
  held_ = std::move(band);
}

void StoredMap::for_each_row(Rows rows, const std::function<bool(int32, MapRow)>& visit) const {
  if (rows.count == 0) return;
  const int32 end = min(rows.end(), rows_of(size_));
  const auto band = held(rows);
  if (!band)
    return read_again(end,
                      [&](int32 y, MapRow row) { return !rows.contain(y, rows_of(size_)) || visit(y, row); });
  for (const Rows stretch : {Rows{0, rows.end() - end}, Rows{rows.first, end - rows.first}}) {
    for (int32 y = stretch.first; y < stretch.end(); ++y) {
      if (!visit(y, band->row(y))) return;
    }
  }
}

MapBand StoredMap::copy(Rows rows) const {
  MapBand band{rows, rows_of(size_), words_in_map_row(use_, size_.width)};
  require_host_memory(static_cast<double>(band.row_words * rows.count) * sizeof(uint32),
                      "the map " + path_.string());
  band.words.resize(band.row_words * rows.count);
  for_each_row(rows, [&](int32 y, MapRow row) {
    std::ranges::copy(row, &band.words[rows.index_of(y, rows_of(size_)) * band.row_words]);
    return true;
  });
  return band;
}

void StoredMap::read_again(int32 end, const std::function<bool(int32, MapRow)>& visit) const {
  struct Enough {};
  const std::string changed = "the map " + path_.string() + " has changed since its model was loaded";
  RowPacker packer;
  int32 y = 0;
  try {
    scan_map(path_, use_, expected_, [&](MapSize /*stated*/, std::span<const float> cells) {
      const MapRow row = packer.pack(use_, cells);
      if (std::ssize(cells) != size_.width || checksum_of_map_row(row) != row_checksums_[y])
        throw InputError{changed};
      if (!visit(y, row) || y + 1 == end) throw Enough{};
      ++y;
    });
  } catch (const Enough&) {
    return;
  }
  throw InputError{changed};
}

}  // namespace stigmo::detail
