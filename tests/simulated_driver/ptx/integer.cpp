// Integer and bit arithmetic. One formula serves every width, since operands arrive extended to 64 bits.
#include <type_traits>

#include "ptx/opcode.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {
namespace {

using Signed = std::int64_t;
using In = const Instruction&;
__extension__ using Wide = __int128;

enum Half { low = 1, high, whole };

Wide widen(Word a, Type type) { return type.kind == 's' ? Wide{static_cast<Signed>(a)} : Wide{a}; }
Word low_bits(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

Word high_product(In in, Word a, Word b) {
  Wide product = 0;
  __builtin_mul_overflow(widen(a, in.type), widen(b, in.type), &product);
  return static_cast<Word>(product >> in.type.bits);
}

Word quotient(In in, Word a, Word b) {
  return b ? static_cast<Word>(widen(a, in.type) / widen(b, in.type)) : ~Word{0};
}
Word modulus(In in, Word a, Word b) {
  return b ? static_cast<Word>(widen(a, in.type) % widen(b, in.type)) : ~Word{0};
}

Word shift_right(In in, Word a, Word count) {
  return static_cast<Word>(widen(a, in.type) >> std::min<Word>(count & 0xffffffff, 64));
}

Word funnel_shift(In in, Word lower, Word upper, Word count) {
  count = in.saturate ? std::min<Word>(count, 32) : count & 31;
  const Word both = upper << 32 | lower;
  return in.mode == 1 ? both << count >> 32 : both >> count;
}

Word extract_field(In in, Word a, Word start, Word length) {
  length &= 0xff;
  const Word field = shift_right(in, a, start & 0xff) & low_bits(length);
  return length == 0 || length >= 64 ? field : Type{in.type.kind, static_cast<int>(length)}.extend(field);
}

Word insert_field(In, Word field, Word base, Word start, Word length) {
  start &= 0xff;
  if (start >= 64) return base;
  const Word place = low_bits(length & 0xff) << start;
  return (base & ~place) | (field << start & place);
}

Word find_top_bit(In in, Word a) {
  const int width = static_cast<int>(std::bit_width(less(a, 0, in.type) ? ~a : a));
  if (width == 0) return ~Word{0};
  return in.mode ? in.type.bits - width : width - 1;
}

Word reverse_bits(In in, Word a) {
  Word reversed = 0;
  for (int bit = 0; bit < in.type.bits; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}

Word permute_bytes(In, Word a, Word b, Word selectors) {
  Word result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    const Word byte = (b << 32 | a) >> (selectors & 7) * 8 & 0xff;
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
  }
  return result;
}

Word look_up_logic(In, Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (int row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

template <auto formula>
void evaluate(Warp& warp, In in, Mask lanes) {
  using F = decltype(formula);
  constexpr int arity = std::is_invocable_v<F, In, Word>               ? 1
                        : std::is_invocable_v<F, In, Word, Word>       ? 2
                        : std::is_invocable_v<F, In, Word, Word, Word> ? 3
                                                                       : 4;
  compute<arity>(warp, in, lanes, [&](auto... operands) -> Word { return formula(in, operands...); });
}

/// The addend of mad.wide is twice as wide as the factors, so it must not be cut to their type.
void multiply_add_wide(Warp& warp, In in, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    const auto read = [&](int i) { return warp[in.operands[i]][lane]; };
    warp[in.operands[0]][lane] = in.type.extend(read(1)) * in.type.extend(read(2)) + read(3);
  });
}

enum Carry { takes_carry = 1, gives_carry = 2, subtracts = 4 };

void add_with_carry(Warp& warp, In in, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    Word& flag = warp.special[carry][lane];
    const Wide a = warp[in.operands[1]][lane] & in.type.mask();
    const Wide b = Wide{warp[in.operands[2]][lane] & in.type.mask()} + (in.mode & takes_carry ? flag : 0);
    const Wide result = in.mode & subtracts ? a - b : a + b;
    warp[in.operands[0]][lane] = static_cast<Word>(result);
    if (in.mode & gives_carry) flag = result >> in.type.bits & 1;
  });
}

constexpr NamedHandler integer_handlers[] = {
    {"add", evaluate<[](In, Word a, Word b) { return a + b; }>},
    {"sub", evaluate<[](In, Word a, Word b) { return a - b; }>},
    {"mul", evaluate<[](In, Word a, Word b) { return a * b; }>},
    {"mad", evaluate<[](In, Word a, Word b, Word c) { return a * b + c; }>},
    {"div", evaluate<quotient>},
    {"rem", evaluate<modulus>},
    {"neg", evaluate<[](In, Word a) { return -a; }>},
    {"abs", evaluate<[](In in, Word a) { return less(a, 0, in.type) ? -a : a; }>},
    {"min", evaluate<[](In in, Word a, Word b) { return less(a, b, in.type) ? a : b; }>},
    {"max", evaluate<[](In in, Word a, Word b) { return less(a, b, in.type) ? b : a; }>},
    {"sad",
     evaluate<[](In in, Word a, Word b, Word c) { return c + (less(a, b, in.type) ? b - a : a - b); }>},
    {"and", evaluate<[](In, Word a, Word b) { return a & b; }>},
    {"or", evaluate<[](In, Word a, Word b) { return a | b; }>},
    {"xor", evaluate<[](In, Word a, Word b) { return a ^ b; }>},
    {"not", evaluate<[](In, Word a) { return ~a; }>},
    {"cnot", evaluate<[](In, Word a) { return a == 0; }>},
    {"shl", evaluate<[](In, Word a, Word n) { return (n & 0xffffffff) < 64 ? a << (n & 63) : 0; }>},
    {"shr", evaluate<shift_right>},
    {"shf", evaluate<funnel_shift>},
    {"popc", evaluate<[](In, Word a) { return std::popcount(a); }>},
    {"clz", evaluate<[](In in, Word a) { return in.type.bits - std::bit_width(a); }>},
    {"bfind", evaluate<find_top_bit>},
    {"brev", evaluate<reverse_bits>},
    {"bfe", evaluate<extract_field>},
    {"bfi", evaluate<insert_field>},
    {"prmt", evaluate<permute_bytes>},
    {"lop3", evaluate<look_up_logic>},
};

}  // namespace

Handler decode_integer(Opcode& opcode, Instruction& in) {
  const std::string_view name = opcode.name;
  if (in.type.kind == 'f') return nullptr;
  if (name == "add" || name == "sub" || name == "addc" || name == "subc") {
    in.mode = (name.ends_with('c') ? takes_carry : 0) | (opcode.take("cc") ? gives_carry : 0);
    if (in.mode && name.starts_with("sub")) in.mode |= subtracts;
    if (in.mode) return add_with_carry;
  } else if (name == "mul" || name == "mad") {
    const int half = opcode.choose({"lo", "hi", "wide"});
    if (half == whole && name == "mad") return multiply_add_wide;
    if (half == high && name == "mul") return evaluate<high_product>;
    if (half == high) return evaluate<[](In i, Word a, Word b, Word c) { return high_product(i, a, b) + c; }>;
  } else if (name == "mul24" && opcode.take("lo")) {
    in.source_type.bits = 24;
    return find_handler(integer_handlers, "mul");
  } else if (name == "shf") {
    in.mode = opcode.choose({"l", "r"});
    in.saturate = opcode.choose({"clamp", "wrap"}) == 1;
  } else if (name == "szext" && in.type.kind == 'u' && opcode.take("clamp")) {
    return evaluate<[](In, Word a, Word bits) { return bits < 32 ? a & ((Word{1} << bits) - 1) : a; }>;
  } else if (name == "bfind") {
    in.mode = opcode.take("shiftamt");
  }
  return find_handler(integer_handlers, name);
}

}  // namespace simulated::ptx
