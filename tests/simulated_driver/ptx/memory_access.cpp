// Loads, stores and atomics.
#include <cstring>

#include "ptx/launch_memory.hpp"
#include "ptx/opcode.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {
namespace {

enum Atomic {
  atomic_add = 1,
  atomic_min,
  atomic_max,
  atomic_and,
  atomic_or,
  atomic_xor,
  exchange,
  compare_exchange,
  increment,
  decrement
};

Word address_in(const Warp& warp, const Instruction& in, int operand, int lane) {
  const Word address = warp[in.operands[operand]][lane] + in.offset;
  return in.shared ? shared_window + static_cast<std::uint32_t>(address) : address;
}

Word read_word(const std::byte* source, Type type) {
  const auto as = [source](auto value) -> Word {
    std::memcpy(&value, source, sizeof value);
    return value;
  };
  return type.extend(type.bits == 32   ? as(std::uint32_t{})
                     : type.bits == 64 ? as(Word{})
                     : type.bits == 16 ? as(std::uint16_t{})
                                       : as(std::uint8_t{}));
}

/// Not memcpy, which is slow for a few bytes whose number is unknown, and slower under a sanitizer.
void write_word(std::byte* target, Word value, Type type) {
  for (int i = 0; i < type.bytes(); ++i) target[i] = static_cast<std::byte>(value >> 8 * i);
}

void load(Warp& warp, const Instruction& in, Mask lanes) {
  const int size = in.type.bytes();
  for_each_lane(lanes, [&](int lane) {
    const std::byte* source = warp.memory->reach(address_in(warp, in, in.elements, lane), size * in.elements,
                                                 {warp.thread(lane), Access::read, in.mode != 0});
    for (int i = 0; i < in.elements; ++i) warp[in.operands[i]][lane] = read_word(source + i * size, in.type);
  });
}

void store(Warp& warp, const Instruction& in, Mask lanes) {
  const int size = in.type.bytes();
  for_each_lane(lanes, [&](int lane) {
    std::byte fresh[32];
    for (int i = 0; i < in.elements; ++i)
      write_word(fresh + i * size, warp[in.operands[i + 1]][lane], in.type);
    std::byte* target = warp.memory->reach(address_in(warp, in, 0, lane), size * in.elements,
                                           {warp.thread(lane), Access::write, in.mode != 0, fresh});
    for (int i = 0; i < in.elements; ++i)
      write_word(target + i * size, warp[in.operands[i + 1]][lane], in.type);
  });
}

Word updated(const Instruction& in, Word old, Word b, Word c) {
  switch (in.mode) {
    case atomic_add:
      if (in.type.kind != 'f') return old + b;
      if (in.type.bits == 32) return to_word(to_float(old) + to_float(b));
      return to_word(to_real(old, in.type) + to_real(b, in.type));
    case atomic_min: return less(old, b, in.type) ? old : b;
    case atomic_max: return less(old, b, in.type) ? b : old;
    case atomic_and: return old & b;
    case atomic_or: return old | b;
    case atomic_xor: return old ^ b;
    case compare_exchange: return old == b ? c : old;
    case increment: return old >= b ? 0 : old + 1;
    case decrement: return old == 0 || old > b ? b : old - 1;
    default: return b;
  }
}

void update_atomically(Warp& warp, const Instruction& in, Mask lanes) {
  for_each_lane(lanes, [&](int lane) {
    std::byte* target = warp.memory->reach(address_in(warp, in, 1, lane), in.type.bytes(),
                                           {warp.thread(lane), Access::update, true});
    const Word old = read_word(target, in.type);
    const Word b = in.type.extend(warp[in.operands[2]][lane]);
    write_word(target, updated(in, old, b, warp[in.operands.back()][lane]), in.type);
    warp[in.operands[0]][lane] = old;
  });
}

/// Only shared addresses differ from generic ones, because they must fit in 32 bits.
void convert_address(Warp& warp, const Instruction& in, Mask lanes) {
  compute<1>(warp, in, lanes, [&](Word address) {
    address += in.offset;
    return !in.shared ? address : static_cast<std::uint32_t>(address) + (in.mode ? 0 : shared_window);
  });
}

}  // namespace

Handler decode_memory(Opcode& opcode, Instruction& in) {
  const std::string_view name = opcode.name;
  if (name != "ld" && name != "ldu" && name != "st" && name != "atom" && name != "red" && name != "cvta") {
    return nullptr;
  }
  in.shared = opcode.choose({"shared", "shared::cta"}) != 0;
  opcode.ignore({"global", "local", "param", "const", "cta", "gpu", "sys", "weak"});
  opcode.ignore({"nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  std::erase_if(opcode.modifiers,
                [](auto hint) { return hint.starts_with("L1::") || hint.starts_with("L2::"); });
  in.elements = 1 << opcode.choose({"v2", "v4"});
  if (name == "cvta") {
    in.mode = opcode.take("to");
    return convert_address;
  }
  in.mode = opcode.choose({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  if (name == "st") return store;
  if (name.starts_with("ld")) return load;
  if (name == "red") in.operands.insert(in.operands.begin(), Operand{});
  in.mode = opcode.choose({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  return in.mode ? update_atomically : nullptr;
}

}  // namespace simulated::ptx
