// One step of a row that a warp holds in registers, four cells to a lane. For GPUs only.
//
// An open cell takes 12 instructions. Among obstacles it takes 22, of which 8 select its neighbors and 2 make
// the predicates for that. Those 10 run on a half-rate pipe, and saturate it.
#pragma once

#include <stigmo/kernels/detail/diffusion/tiles.hpp>

namespace stigmo::detail {

inline constexpr uint32 whole_warp = ~0U;

/// The shuffle tells the compiler that all lanes agree.
inline int32 warp_in_block() { return __shfl_sync(whole_warp, static_cast<int32>(threadIdx.x / 32), 0); }

/// Adds the first `cells` of four, and their absolute values, to a lane's sums.
inline void add_quad(float4 quad, int32 cells, float& sum, float& magnitude) {
  const float4 real{cells > 0 ? quad.x : 0, cells > 1 ? quad.y : 0, cells > 2 ? quad.z : 0,
                    cells > 3 ? quad.w : 0};
  sum += (real.x + real.y) + (real.z + real.w);
  magnitude += (abs(real.x) + abs(real.y)) + (abs(real.z) + abs(real.w));
}

inline void add_in_warp(float& sum, float& magnitude) {
#pragma unroll
  for (int32 distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(whole_warp, sum, distance);
    magnitude += __shfl_xor_sync(whole_warp, magnitude, distance);
  }
}

/// A byte for each of a lane's four cells.
struct LaneBytes {
  uint32 bytes;

  void fetch(const uint8* four) { bytes = __ldg(reinterpret_cast<const uint32*>(four)); }
  void append(const uint8* one) { bytes = bytes >> 8 | uint32{__ldg(one)} << 24; }
  uint32 operator[](int32 i) const { return bytes >> 8 * i & 0xFF; }
  /// Moves each byte up by one place, and the last byte to the front.
  LaneBytes turned() const { return {__byte_perm(bytes, 0, 0x2103)}; }
};

/// A lane's four cells of one row, with the adjacent cell of each neighboring lane at either end.
struct LaneRow {
  float cells[lane_cells + 2];

  static LaneRow of(float4 quad) { return {0, quad.x, quad.y, quad.z, quad.w, 0}; }
  float4 quad() const { return {cells[1], cells[2], cells[3], cells[4]}; }

  /// The two outer lanes get wrong values, which is why the margin goes stale.
  void exchange_sides() {
    cells[0] = __shfl_up_sync(whole_warp, cells[lane_cells], 1);
    cells[lane_cells + 1] = __shfl_down_sync(whole_warp, cells[1], 1);
  }
};

/// 0xFF for each of the four cells that is not a wall, and otherwise 0.
inline uint32 open_cells(LaneBytes passages) {
  const uint32 other = passages.bytes ^ wall_passages * 0x01010101U;
  return ((((other & 0x7F7F7F7FU) + 0x7F7F7F7FU) | other) >> 7 & 0x01010101U) * 0xFF;
}

/// Blocks every passage of a wall, so that the ordinary stencil keeps the wall at 0.
inline LaneBytes seal_walls(LaneBytes passages) { return {passages.bytes & open_cells(passages)}; }

/// The passages of the four cells from `first` on, considering closed edges but not walls.
inline LaneBytes edge_passages_of_lane(const Lattice& lattice, Cell first) {
  uint32 closed = 0;
  if (!lattice.wraps_x()) {
    const int32 last = lattice.width - 1 - first.x;
    closed |= (first.x == 0 ? 0x38U : 0) | (last < lane_cells ? 0x83U << 8 * last : 0);
  }
  if (!lattice.wraps_y())
    closed |= (first.y == 0 ? 0xE0E0E0E0U : 0) | (first.y == lattice.height - 1 ? 0x0E0E0E0EU : 0);
  return {~closed};
}

/// In PTX, because the compiler would rewrite some of these tests into forms that cannot be grouped.
inline float select_by_bit(uint32 bits, uint32 bit, float if_set, float if_clear) {
  float chosen;
  asm("{ .reg .pred set; .reg .b32 masked; and.b32 masked, %1, %2; setp.ne.u32 set, masked, 0;"
      "selp.f32 %0, %3, %4, set; }"
      : "=f"(chosen)
      : "r"(bits), "r"(bit), "f"(if_set), "f"(if_clear));
  return chosen;
}

/// Applies the cutoff without a select, since the neighbors saturate that pipe. Scaling maps the cutoff to
/// the smallest normal number, and rounding toward zero keeps every smaller value subnormal, so the hardware
/// flushes it. Adding +0 drops the sign.
struct FlushByScaling : Scalar {
  static float flush(float v) {
    float scaled;
    asm("mul.rz.ftz.f32 %0, %1, %2;" : "=f"(scaled) : "f"(v), "f"(0x1p-126F / cutoff));
    return fma(scaled, cutoff / 0x1p-126F, 0);
  }
};

/// Selects by bit `k` of byte `i`, in two instructions and without a predicate.
inline float select_by_mask(uint32 bytes, int32 i, int32 k, float if_set, float if_clear) {
  uint32 mask;  // copies of the byte's top bit
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(mask) : "r"(bytes << (7 - k)), "r"(0x8888 + 0x1111 * i));
  return float_of((bits_of(if_set) & mask) | (bits_of(if_clear) & ~mask));
}

/// Predicates are faster, but ptxas 13.0 can fail to allocate them in a function that a rule's kernel calls.
enum class Selection { by_predicate, by_mask };

/// The middle row one step later, without the two side cells. `passages` is used only if `obstructed`, and
/// has been rotated by `turns` calls of LaneBytes::turned.
///
/// One instruction makes predicates of up to seven low bits of a byte. A shift cuts a cell's eight into two
/// such groups of four, since with all seven predicates taken, ptxas 13.0 can fail to allocate any other.
template <int32 neighbors, bool obstructed, Selection selection = Selection::by_predicate>
__forceinline__ LaneRow step_row(const LaneRow& above, const LaneRow& middle, const LaneRow& below,
                                 LaneBytes passages, Rates rates, int32 turns = 0) {
  LaneRow next{};
#pragma unroll
  for (int32 i = 1; i <= lane_cells; ++i) {
    const float c = middle.cells[i];
    float around[8];
#pragma unroll
    for (int32 k = 0; k < 8; ++k) {
      const LaneRow& row = neighbor_dy(k) < 0 ? above : neighbor_dy(k) > 0 ? below : middle;
      around[k] = row.cells[i + neighbor_dx(k)];
      const int32 shift = neighbors == 8 ? k / 4 : 0;
      if constexpr (obstructed && selection == Selection::by_mask)
        around[k] = select_by_mask(passages.bytes, i - 1, k, around[k], c);
      else if constexpr (obstructed)
        around[k] = select_by_bit(passages.bytes >> shift, 1U << (8 * (i - 1 + turns) + k - shift) % 32,
                                  around[k], c);
    }
    next.cells[i] = obstructed ? step_cell<neighbors, FlushByScaling>(c, around, rates)
                               : step_cell<neighbors>(c, around, rates);
  }
  return next;
}

}  // namespace stigmo::detail
