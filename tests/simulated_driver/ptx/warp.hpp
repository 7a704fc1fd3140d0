// What an instruction sees as it runs: the 32 lanes of one warp.
#pragma once

#include <bit>

#include "ptx/module.hpp"

namespace simulated::ptx {

class LaunchMemory;

/// Lanes that are at the same instruction.
struct Path {
  int position;
  Mask lanes;
  Flow waits_at = Flow::next;  ///< `collective` or `barrier` while it waits for others
};

struct Warp {
  std::array<Lanes*, 3> banks{};
  std::array<Lanes, special_count> special{};
  LaunchMemory* memory = nullptr;
  int index = 0;  ///< within its block
  Mask alive = 0;
  std::vector<Path> paths;
  std::vector<Mask> inside;  ///< for each function, the lanes that are in a call to it
  int position = 0;          ///< of the instruction that is running

  Lanes& operator[](Operand operand) const { return banks[operand.bank][operand.index]; }
  int thread(int lane) const { return index * warp_size + lane; }

  /// Those of `lanes` in which the predicate holds.
  Mask where(Operand predicate, Mask lanes) const {
    const Lanes& values = (*this)[predicate];
    Mask holds = 0;
    for (int lane = 0; lane < warp_size; ++lane) holds |= static_cast<Mask>(values[lane] & 1) << lane;
    return (predicate.negated ? ~holds : holds) & lanes;
  }
};

/// Runs until every lane has exited or waits at a barrier.
void advance(Warp& warp, const Module& module);

template <class Body>
void for_each_lane(Mask lanes, const Body& body) {
  for (; lanes; lanes &= lanes - 1) body(std::countr_zero(lanes));
}

/// Sets the first operand to `formula` of the others, each extended from the instruction's source type.
template <int arity, class Formula>
void compute(Warp& warp, const Instruction& instruction, Mask lanes, const Formula& formula) {
  const Type type = instruction.source_type;
  Lanes& result = warp[instruction.operands[0]];
  [&]<int... i>(std::integer_sequence<int, i...>) {
    const Word* const sources[] = {warp[instruction.operands[i + 1]].data()...};
    const auto in_lane = [&](int lane) { result[lane] = formula(type.extend(sources[i][lane])...); };
    if (lanes != ~Mask{0}) return for_each_lane(lanes, in_lane);
    for (int lane = 0; lane < warp_size; ++lane) in_lane(lane);
  }(std::make_integer_sequence<int, arity>{});
}

inline float to_float(Word bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
inline double to_real(Word bits, Type type) {
  return type.bits == 32 ? to_float(bits) : std::bit_cast<double>(bits);
}
/// A GPU gives one NaN for every float32 result that is not a number.
inline Word to_word(float x) { return x != x ? 0x7fffffff : std::bit_cast<std::uint32_t>(x); }
inline Word to_word(double x) { return std::bit_cast<Word>(x); }

inline bool less(Word a, Word b, Type type) {
  return type.kind == 's' ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
}

}  // namespace simulated::ptx
