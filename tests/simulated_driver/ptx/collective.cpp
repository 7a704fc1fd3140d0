// Instructions by which threads meet: shuffles, votes, barriers and fences.
#include "failure.hpp"
#include "ptx/launch_memory.hpp"
#include "ptx/opcode.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {
namespace {

enum Shuffle { shuffle_up = 1, shuffle_down, butterfly, indexed };
enum Vote { vote_all = 1, vote_any, vote_uniform, ballot };

Mask members_of(const Warp& warp, const Instruction& in, Mask lanes, int lane) {
  return static_cast<Mask>(warp[in.operands.back()][lane]) & lanes;
}

void shuffle(Warp& warp, const Instruction& in, Mask lanes) {
  const Lanes values = warp[in.operands[1]];
  for_each_lane(lanes, [&](int lane) {
    const auto b = static_cast<int>(warp[in.operands[2]][lane] & 31);
    const auto c = static_cast<int>(warp[in.operands[3]][lane] & 0x1f1f);
    const int segment = c >> 8;
    const int bound = (lane & segment) | (c & 31 & ~segment);
    const int choices[] = {lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
    const int wanted = choices[in.mode - 1];
    const bool in_range = in.mode == shuffle_up ? wanted >= bound : wanted <= bound;
    const int source = in_range ? wanted : lane;
    warp[in.operands[0]][lane] = members_of(warp, in, lanes, lane) >> source & 1 ? values[source] : poison;
    warp[in.second_result][lane] = in_range;
  });
}

void vote(Warp& warp, const Instruction& in, Mask lanes) {
  const Mask votes = warp.where(in.operands[1], lanes);
  for_each_lane(lanes, [&](int lane) {
    const Mask members = members_of(warp, in, lanes, lane);
    const Mask ayes = votes & members;
    const Word answers[] = {ayes == members, ayes != 0, ayes == members || ayes == 0, ayes};
    warp[in.operands[0]][lane] = answers[in.mode - 1];
  });
}

void match(Warp& warp, const Instruction& in, Mask lanes) {
  const Lanes values = warp[in.operands[1]];
  for_each_lane(lanes, [&](int lane) {
    const Mask members = members_of(warp, in, lanes, lane);
    Mask same = 0;
    for_each_lane(members, [&](int other) {
      same |= Mask{in.type.extend(values[other]) == in.type.extend(values[lane])} << other;
    });
    warp[in.operands[0]][lane] = in.mode == vote_any || same == members ? same : 0;
    warp[in.second_result][lane] = same == members;
  });
}

void list_active_lanes(Warp& warp, const Instruction& in, Mask lanes) {
  for_each_lane(lanes, [&](int lane) { warp[in.operands[0]][lane] = lanes; });
}

void do_nothing(Warp&, const Instruction&, Mask) {}

Handler decode_barrier(Opcode& opcode, Instruction& in) {
  opcode.ignore({"sync", "aligned", "cta"});
  if (opcode.take("warp")) {
    in.flow = Flow::collective;
    return [](Warp& warp, const Instruction&, Mask) { warp.memory->races.pass_warp_barrier(warp.index); };
  }
  in.flow = Flow::barrier;
  if (opcode.take("red")) in.mode = opcode.choose({"popc", "and", "or"});
  // One more operand would be a thread count, and barriers for a part of a block are not modeled.
  return in.operands.size() == (in.mode ? 3 : 1) ? do_nothing : nullptr;
}

}  // namespace

Handler decode_collective(Opcode& opcode, Instruction& in) {
  const std::string_view name = opcode.name;
  if (name == "bar" || name == "barrier") return decode_barrier(opcode, in);
  if (name == "activemask") return list_active_lanes;
  if (name == "trap") return [](Warp&, const Instruction&, Mask) { throw Failure{CUDA_ERROR_LAUNCH_FAILED}; };
  if (name == "nanosleep" || name == "prefetch" || name == "prefetchu") {
    opcode.modifiers.clear();
    return do_nothing;
  }
  if (name == "membar" || name == "fence") {
    opcode.ignore({"cta", "gl", "gpu", "sys", "sc", "acq_rel"});
    return [](Warp& warp, const Instruction&, Mask) { warp.memory->races.pass_fence(); };
  }
  if ((name != "shfl" && name != "vote" && name != "match") || !opcode.take("sync")) return nullptr;
  in.flow = Flow::collective;
  in.mode = name == "shfl" ? opcode.choose({"up", "down", "bfly", "idx"})
                           : opcode.choose({"all", "any", "uni", "ballot"});
  if (!in.mode) return nullptr;
  return name == "shfl" ? shuffle : name == "vote" ? vote : match;
}

}  // namespace simulated::ptx
