// Lists of positions as kernels read them, and the one rule for which cell a position lies in.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/detail/field/lattice.hpp>

namespace stigmo::detail {

/// ⌊at⌋, wrapped exactly if the axis wraps. Returns −1 beyond a closed edge, or if `at` is not finite.
inline int32 cell_on_axis(double at, int32 length, bool wraps) {
  if (at >= 0 && at < length) return static_cast<int32>(at);
  constexpr double largest = 0x1.fffffffffffffp1023;
  if (!wraps || !(at >= -largest && at <= largest)) return -1;
  // A coordinate that is too large for an integer is an even number, so halving it loses nothing.
  int32 halvings = 0;
  for (; at >= 0x1p62 || at <= -0x1p62; ++halvings) at *= 0.5;
  const auto whole = static_cast<int64>(at);
  int64 cell = (whole - (static_cast<double>(whole) > at ? 1 : 0)) % length;
  if (cell < 0) cell += length;
  STIGMO_ROLLED
  for (; halvings > 0; --halvings) cell = 2 * cell - (2 * cell >= length ? length : 0);
  return static_cast<int32>(cell);
}

template <class T>
struct alignas(2 * sizeof(T)) AlignedPair {
  T x;
  T y;
};
using Coordinates = AlignedPair<double>;

/// How a list holds its positions. A packed cell is one word, with the column in its low bits.
enum class PositionFormat : int32 { packed_cells, integers, floats, doubles };

/// The list may lie in pinned host memory, which a GPU reads over the link. So a call reads each entry once.
struct PositionList {
  const uint8* x;
  const uint8* y;
  int64 stride;  ///< in bytes
  int64 count;
  PositionFormat format;
  int32 column_bits;  ///< of a packed cell

  const uint32* packed_cells() const { return reinterpret_cast<const uint32*>(x); }
  Cell unpack(uint32 word) const {
    return {static_cast<int32>(word & ((1U << column_bits) - 1)), static_cast<int32>(word >> column_bits)};
  }

  /// Not for packed cells.
  Coordinates coordinates(int64 i) const {
    if (format == PositionFormat::floats) return read<float>(i);
    return format == PositionFormat::doubles ? read<double>(i) : read<int32>(i);
  }

  /// Returns false if position `i` is in no cell.
  bool locate(int64 i, const Lattice& lattice, Cell& cell) const {
    if (format == PositionFormat::packed_cells) {
      cell = unpack(packed_cells()[i]);
      return true;
    }
    const Coordinates at = coordinates(i);
    cell = {cell_on_axis(at.x, lattice.width, lattice.wraps_x()),
            cell_on_axis(at.y, lattice.height, lattice.wraps_y())};
    return (cell.x | cell.y) >= 0;
  }

 private:
  template <class T>
  Coordinates read(int64 i) const {
#if STIGMO_ON_GPU
    // With two loads, the same bytes could cross the link twice.
    if (y == x + sizeof(T) && (reinterpret_cast<uint64>(x) | stride) % (2 * sizeof(T)) == 0) {
      const AlignedPair<T> pair = *reinterpret_cast<const AlignedPair<T>*>(x + i * stride);
      return {static_cast<double>(pair.x), static_cast<double>(pair.y)};
    }
#endif
    return {static_cast<double>(*reinterpret_cast<const T*>(x + i * stride)),
            static_cast<double>(*reinterpret_cast<const T*>(y + i * stride))};
  }
};

/// What a call's kernels have found wrong with its arguments. It starts as zeros.
struct Verdict {
  uint32 entries_to_end;  ///< from the first entry whose position or value is wrong
  uint32 overflows;       ///< how many cells a deposit would take past the limit

  void refuse(int64 i, int64 count) { atomic_max(entries_to_end, static_cast<uint32>(count - i)); }
  bool is_clean() const { return (entries_to_end | overflows) == 0; }
};

}  // namespace stigmo::detail
