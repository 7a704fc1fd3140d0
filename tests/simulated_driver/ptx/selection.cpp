// Moves, comparisons and selections.
#include <cmath>

#include "ptx/opcode.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {
namespace {

/// How two values can relate. A comparison is the set of relations for which it holds.
enum Relation { below = 1, equal = 2, above = 4, unordered = 8 };
enum Combination { conjunction = 1, disjunction, exclusion };

template <class T>
int relate(T a, T b) {
  return a < b ? below : a == b ? equal : a > b ? above : unordered;
}

int take_comparison(Opcode& opcode) {
  // Each name stands at the number of its set.
  const int set = opcode.choose(
      {"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  return set ? set : opcode.choose({"lo", "eq", "ls", "hi", "ne", "hs"});
}

Lanes comparisons(const Warp& warp, const Instruction& in) {
  const Type type = in.source_type;
  const Lanes &a = warp[in.operands[1]], &b = warp[in.operands[2]];
  Lanes holds;
  const auto fill = [&, set = in.mode](const auto& value) {
    for (int lane = 0; lane < warp_size; ++lane)
      holds[lane] = (relate(value(a[lane]), value(b[lane])) & set) != 0;
  };
  if (type.kind != 'f') {
    fill([type](Word x) { return (x & type.mask()) ^ type.sign(); });
  } else {
    fill([&](Word x) { return in.flush && !(x & 0x7f800000) ? 0.0 : to_real(x, type); });
  }
  return holds;
}

/// Both setp, which gives a predicate, and set, which gives all ones or 1.0.
void compare(Warp& warp, const Instruction& in, Mask lanes) {
  const Lanes holds = comparisons(warp, in);
  const Mask third = in.combine ? warp.where(in.operands[3], lanes) : 0;
  const Word truth = in.type.kind == 'f' ? to_word(1.0F) : ~Word{0};
  Lanes &result = warp[in.operands[0]], &opposite = warp[in.second_result];
  for_each_lane(lanes, [&, combine = in.combine](int lane) {
    const Word c = third >> lane & 1;
    const auto combined = [&](Word t) {
      return combine == conjunction ? t & c : combine == exclusion ? t ^ c : t | c;
    };
    result[lane] = combined(holds[lane]) * truth;
    opposite[lane] = combined(holds[lane] ^ 1);
  });
}

void select_by_predicate(Warp& warp, const Instruction& in, Mask lanes) {
  compute<3>(warp, in, lanes, [](Word a, Word b, Word c) { return b ^ ((a ^ b) & -(c & 1)); });
}

void move_value(Warp& warp, const Instruction& in, Mask lanes) {
  compute<1>(warp, in, lanes, [offset = in.offset](Word a) { return a + offset; });
}

void pack(Warp& warp, const Instruction& in, Mask lanes) {
  const Type part{'b', in.type.bits / in.elements};
  for_each_lane(lanes, [&](int lane) {
    Word packed = 0;
    for (int i = 0; i < in.elements; ++i)
      packed |= part.extend(warp[in.operands[i + 1]][lane]) << i * part.bits;
    warp[in.operands[0]][lane] = packed;
  });
}

void unpack(Warp& warp, const Instruction& in, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    const Word packed = warp[in.operands.back()][lane];
    for (int i = 0; i < in.elements; ++i)
      warp[in.operands[i]][lane] = packed >> i * in.type.bits / in.elements;
  });
}

}  // namespace

Handler decode_selection(Opcode& opcode, Instruction& in) {
  if (opcode.name == "mov") {
    in.elements = static_cast<int>(in.operands.size()) - 1;
    return in.elements == 1 ? move_value : opcode.packs ? pack : unpack;
  }
  if (opcode.name == "selp") return select_by_predicate;
  if (opcode.name != "setp" && opcode.name != "set") return nullptr;
  if (opcode.name == "setp") in.type = {'b', 1};
  in.mode = take_comparison(opcode);
  in.combine = opcode.choose({"and", "or", "xor"});
  in.flush = opcode.take("ftz");
  return in.mode ? compare : nullptr;
}

}  // namespace simulated::ptx
