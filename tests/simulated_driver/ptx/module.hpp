// A PTX module, decoded for the interpreter.
//
// All functions share one code array, one register numbering and one frame of local memory. That rules out
// recursion, and in return a call is a plain jump.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace simulated::ptx {

using Word = std::uint64_t;
using Mask = std::uint32_t;  ///< a bit for each lane of a warp
constexpr int warp_size = 32;
using Lanes = std::array<Word, warp_size>;

// The top byte of a generic address tells its space; any other value there means global memory.
constexpr Word shared_window = Word{0x51} << 56;
constexpr Word local_window = Word{0x52} << 56;
constexpr Word parameter_window = Word{0x53} << 56;
constexpr Word function_window = Word{0x54} << 56;
constexpr Word window_of(Word address) { return address & (Word{0xff} << 56); }

/// Shared variables lie this far apart, so that each has its own bounds. Slot 0 stays empty.
constexpr Word shared_stride = 1 << 20;
constexpr int dynamic_shared_slot = 1;

struct Type {
  char kind = 'b';  ///< b, u, s or f
  int bits = 64;

  int bytes() const { return bits / 8; }
  Word mask() const { return ~Word{0} >> (64 - bits); }
  Word sign() const { return Word{kind == 's'} << (bits - 1); }
  /// The upper bits of a register are arbitrary, so each reader extends the part that it wants.
  Word extend(Word value) const { return ((value & mask()) ^ sign()) - sign(); }
};

enum Bank : std::uint8_t { registers, constants, specials };
enum Special {
  tid = 0,
  ntid = 3,
  ctaid = 6,
  nctaid = 9,
  laneid = 12,
  warpid,
  lanemask_eq,
  lanemask_lt,
  lanemask_le,
  lanemask_gt,
  lanemask_ge,
  dynamic_smem_size,
  carry,
  sink,
  special_count
};

struct Operand {
  Bank bank = specials;
  bool negated = false;
  std::uint32_t index = sink;
};

enum class Flow : std::uint8_t { next, collective, barrier, branch, call, leave, exit };

struct Warp;
struct Instruction;
using Handler = void (*)(Warp&, const Instruction&, Mask);

/// A named piece of the parameter or local window.
struct Slot {
  Word address;
  Word bytes;
};

struct Instruction {
  Handler run = nullptr;
  Flow flow = Flow::next;
  bool guarded = false;
  Operand guard;
  Type type, source_type;
  std::vector<Operand> operands;  ///< with {a, b} flattened, and [a + offset] reduced to a
  Operand second_result;          ///< the q of p|q
  Word offset = 0;
  int mode = 0;  ///< which of its opcode's variants this is
  int combine = 0;
  int rounding = 0;
  int elements = 1;
  bool shared = false, flush = false, saturate = false;
  std::vector<int> targets;
  std::vector<Slot> arguments, results;
  int function = 0;  ///< the one that holds this instruction
  int line = 0;
};

struct Function {
  std::string name;
  bool is_kernel = false;
  int start = -1;  ///< -1 for one that is only declared
  std::vector<Slot> parameters, results;
  Word parameter_bytes = 0;
  Operand return_address;
  unsigned max_threads = 1024;
  std::set<int> shared_slots;
};

struct Constant {
  Word value;
  bool in_data = false;  ///< the value is an offset into the module's data
  auto operator<=>(const Constant&) const = default;
};

struct Module {
  int target = 0;   ///< 75 for sm_75
  int version = 0;  ///< 87 for PTX 8.7
  std::vector<Instruction> code;
  std::vector<Function> functions;
  std::vector<Constant> constants;
  std::vector<std::uint8_t> data;   ///< the .global and .const variables
  std::vector<Word> data_pointers;  ///< where `data` holds offsets into itself
  std::vector<Word> shared_bytes = {0, 0};
  std::uint32_t register_count = 0;
  Word local_bytes = 0;

  Word static_shared_bytes(const Function& kernel) const {
    Word total = 0;
    for (const int slot : kernel.shared_slots) total += shared_bytes[slot];
    return total;
  }
};

/// Throws a Failure that names the line of anything that the interpreter does not know.
Module parse(std::string_view text);

}  // namespace simulated::ptx
