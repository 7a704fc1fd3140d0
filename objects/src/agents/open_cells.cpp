#include "agents/open_cells.hpp"

#include <algorithm>
#include <bit>

namespace stigmo::detail {

OpenCells::OpenCells(const NeighborTable& table, Layers layers, Box region, Rows wanted)
    : layers_{layers},
      region_{region},
      wanted_{wanted},
      size_{region.width * region.height * region.depth},
      first_word_{region.x / 32},
      words_in_row_{divide_up(region.x + region.width, 32) - first_word_} {
  if (!table || !topology_of(table)->walls) return;

  size_ = 0;
  const Rows rows{static_cast<int32>(region.z * layers.height + region.y),
                  static_cast<int32>((region.depth - 1) * layers.height + region.height)};
  topology_of(table)->walls->for_each_row(rows, [&](int32 y, MapRow walls) {
    if (layers.is_volume() && (y - rows.first) % layers.height >= region.height) return true;
    first_wanted_ += y < wanted_.first ? 1 : 0;
    before_row_.push_back(size_);
    for (int64 word = first_word_; word < first_word_ + words_in_row_; ++word) {
      const uint32 open = open_bits(walls, word);
      if (y >= wanted_.first && y < wanted_.end()) {
        open_.push_back(open);
        before_word_.push_back(static_cast<int32>(size_ - before_row_.back()));
      }
      size_ += std::popcount(open);
    }
    return true;
  });
}

uint32 OpenCells::open_bits(MapRow walls, int64 word) const {
  const auto before = [&](int64 x) { return (uint64{1} << std::clamp<int64>(x - 32 * word, 0, 32)) - 1; };
  return ~walls[word] & before(region_.x + region_.width) & ~before(region_.x);
}

std::optional<Cell> OpenCells::find(int64 number) const {
  const bool has_walls = !before_row_.empty();
  const int64 row = has_walls ? std::ranges::upper_bound(before_row_, number) - before_row_.begin() - 1
                              : number / region_.width;
  const auto y = static_cast<int32>((region_.z + row / region_.height) * layers_.height + region_.y +
                                    row % region_.height);
  if (y < wanted_.first || y >= wanted_.end()) return std::nullopt;
  if (!has_walls) return Cell{static_cast<int32>(region_.x + number % region_.width), y};

  number -= before_row_[row];
  const int64 start = (row - first_wanted_) * words_in_row_;
  const auto counts = std::span{before_word_}.subspan(start, words_in_row_);
  const int64 word = std::ranges::upper_bound(counts, number) - counts.begin() - 1;
  uint32 open = open_[start + word];
  for (number -= counts[word]; number > 0; --number) open &= open - 1;
  return Cell{static_cast<int32>(32 * (first_word_ + word) + std::countr_zero(open)), y};
}

}  // namespace stigmo::detail
