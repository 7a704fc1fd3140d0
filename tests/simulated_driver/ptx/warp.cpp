// Control flow. Of a warp's paths the one furthest back always runs, so lanes that part at a branch meet
// again where the branches do.
#include "ptx/warp.hpp"

#include <algorithm>
#include <climits>

#include "failure.hpp"
#include "ptx/launch_memory.hpp"

namespace simulated::ptx {
namespace {

/// Keeps the paths sorted by position. Lanes that join a waiting path make it look again.
void send(Warp& warp, int position, Mask lanes, Flow waits_at = Flow::next) {
  if (!lanes) return;
  const auto place = std::ranges::lower_bound(warp.paths, position, {}, &Path::position);
  if (place != warp.paths.end() && place->position == position) {
    *place = {position, place->lanes | lanes};
  } else {
    warp.paths.insert(place, {position, lanes, waits_at});
  }
}

void take_branch(Warp& warp, const Instruction& branch, Mask lanes) {
  if (branch.operands.empty()) return send(warp, branch.targets[0], lanes);
  for_each_lane(lanes, [&](int lane) {
    const auto choice = static_cast<std::uint32_t>(warp[branch.operands[0]][lane]);
    if (choice >= branch.targets.size()) violate(CUDA_ERROR_INVALID_PC, "a jump past its table");
    send(warp, branch.targets[choice], 1U << lane);
  });
}

void call_function(Warp& warp, const Module& module, const Instruction& call, int lane) {
  const Word index = warp[call.operands[0]][lane] - function_window;
  if (index >= module.functions.size()) violate(CUDA_ERROR_INVALID_PC, "a call through a wild pointer");
  const Function& callee = module.functions[index];
  if (callee.name == "__assertfail") throw Failure{CUDA_ERROR_ASSERT};
  if (callee.start < 0) violate(CUDA_ERROR_LAUNCH_FAILED, "the interpreter does not know {}", callee.name);
  if (warp.inside[index] >> lane & 1) violate(CUDA_ERROR_LAUNCH_FAILED, "the interpreter cannot recurse");
  warp.inside[index] |= 1U << lane;
  warp.memory->copy_local(warp.thread(lane), call.arguments, callee.parameters);
  warp[callee.return_address][lane] = warp.position;
  send(warp, callee.start, 1U << lane);
}

void leave_function(Warp& warp, const Module& module, int index, int lane) {
  const Function& callee = module.functions[index];
  const int call = static_cast<int>(warp[callee.return_address][lane]);
  warp.inside[index] &= ~(1U << lane);
  warp.memory->copy_local(warp.thread(lane), callee.results, module.code[call].results);
  send(warp, call + 1, 1U << lane);
}

/// A collective instruction waits for every living lane that its last operand names.
void meet(Warp& warp, const Instruction& collective, Mask lanes) {
  Mask members = 0;
  for_each_lane(lanes, [&](int lane) {
    const auto named = static_cast<Mask>(warp[collective.operands.back()][lane]);
    if (!(named >> lane & 1)) violate(CUDA_ERROR_ILLEGAL_INSTRUCTION, "lane {} is not in its own mask", lane);
    members |= named;
  });
  if (members & warp.alive & ~lanes) return send(warp, warp.position, lanes, Flow::collective);
  collective.run(warp, collective, lanes);
  send(warp, warp.position + 1, lanes);
}

void transfer_control(Warp& warp, const Module& module, const Instruction& instruction, Mask lanes) {
  switch (instruction.flow) {
    case Flow::next: break;
    case Flow::branch: return take_branch(warp, instruction, lanes);
    case Flow::collective: return meet(warp, instruction, lanes);
    case Flow::barrier: return send(warp, warp.position, lanes, Flow::barrier);
    case Flow::call:
      return for_each_lane(lanes, [&](int lane) { call_function(warp, module, instruction, lane); });
    case Flow::leave:
      return for_each_lane(lanes,
                           [&](int lane) { leave_function(warp, module, instruction.function, lane); });
    case Flow::exit:
      warp.alive &= ~lanes;
      for (Path& path : warp.paths) path.waits_at = Flow::next;
  }
}

/// Runs straight-line code until control moves, or until `junction`, where other lanes are.
void follow(Warp& warp, const Module& module, const Path& path, int junction) {
  for (warp.position = path.position; warp.position != junction; ++warp.position) {
    const Instruction& instruction = module.code[warp.position];
    const Mask lanes = instruction.guarded ? warp.where(instruction.guard, path.lanes) : path.lanes;
    if (!lanes) continue;
    if (instruction.flow != Flow::next) {
      send(warp, warp.position + 1, path.lanes & ~lanes);
      return transfer_control(warp, module, instruction, lanes);
    }
    instruction.run(warp, instruction, lanes);
  }
  send(warp, junction, path.lanes);
}

}  // namespace

void advance(Warp& warp, const Module& module) {
  for (;;) {
    const auto ready = std::ranges::find(warp.paths, Flow::next, &Path::waits_at);
    if (ready == warp.paths.end()) break;
    const Path path = *ready;
    const auto ahead = warp.paths.erase(ready);
    follow(warp, module, path, ahead == warp.paths.end() ? INT_MAX : ahead->position);
  }
  for (const Path& path : warp.paths) {
    if (path.waits_at != Flow::collective) continue;
    warp.position = path.position;
    violate(CUDA_ERROR_LAUNCH_TIMEOUT, "lanes {:#010x} wait for lanes that never come", path.lanes);
  }
}

}  // namespace simulated::ptx
