#include "ptx/launch.hpp"

namespace simulated::ptx {
namespace {

enum BarrierReduction { count_votes = 1, all_votes, any_vote };

Extent coordinates(Word index, const Extent& extent) {
  if (extent[1] == 1 && extent[2] == 1) return {static_cast<unsigned>(index), 0, 0};
  return {static_cast<unsigned>(index % extent[0]), static_cast<unsigned>(index / extent[0] % extent[1]),
          static_cast<unsigned>(index / extent[0] / extent[1])};
}

/// Lets every waiting thread pass, and gives bar.red its result.
void open_barrier(const std::vector<Warp*>& warps, const Module& module) {
  Word voters = 0, ayes = 0;
  for (const Warp* warp : warps) {
    for (const Path& path : warp->paths) {
      const Instruction& barrier = module.code[path.position];
      voters += std::popcount(path.lanes);
      if (barrier.mode) ayes += std::popcount(warp->where(barrier.operands.back(), path.lanes));
    }
  }
  for (Warp* warp : warps) {
    for (Path& path : warp->paths) {
      const Instruction& barrier = module.code[path.position];
      const Word result = barrier.mode == count_votes ? ayes
                          : barrier.mode == all_votes ? ayes == voters
                                                      : ayes > 0;
      if (barrier.mode)
        for_each_lane(path.lanes, [&](int lane) { (*warp)[barrier.operands[0]][lane] = result; });
      path = {path.position + 1, path.lanes};
    }
  }
}

}  // namespace

void Interpreter::run(const Launch& launch, AddressSpace& global, const Operation& operation,
                      std::mt19937_64& random) {
  memory_.begin_launch(launch, global, operation);
  const Word blocks = volume(launch.grid);
  const Word first = random() % blocks;
  const Word stride = random() % 2 ? 1 : blocks - 1;
  for (Word i = 0, block = first; i < blocks; ++i, block = (block + stride) % blocks) {
    run_block(launch, block, random() % frames_.size());
  }
  memory_.end_launch();
}

void Interpreter::run_block(const Launch& launch, Word block, Word first_warp) {
  memory_.begin_block();
  const Word warps = (volume(launch.block) + warp_size - 1) / warp_size;
  std::vector<Warp*> waiting;
  for (Word i = 0; i < warps; ++i) {
    Warp& warp =
        start_warp(frames_[waiting.size()], launch, block, static_cast<int>((first_warp + i) % warps));
    resume(warp, launch, block);
    if (warp.alive) waiting.push_back(&warp);
  }
  while (!waiting.empty()) {
    open_barrier(waiting, *launch.module);
    memory_.races.pass_block_barrier();
    for (Warp* warp : waiting) resume(*warp, launch, block);
    std::erase_if(waiting, [](const Warp* warp) { return !warp->alive; });
  }
}

Warp& Interpreter::start_warp(Frame& frame, const Launch& launch, Word block, int index) {
  if (frame.register_count < launch.module->register_count) {
    frame.register_count = launch.module->register_count;
    frame.registers = std::make_unique_for_overwrite<Lanes[]>(frame.register_count);
  }
  Warp& warp = frame.warp;
  warp.banks = {frame.registers.get(), launch.constants, warp.special.data()};
  warp.memory = &memory_;
  warp.index = index;
  const Word threads = std::min<Word>(warp_size, volume(launch.block) - warp.thread(0));
  warp.alive = static_cast<Mask>((Word{1} << threads) - 1);
  warp.paths.assign(1, {launch.kernel->start, warp.alive});
  warp.inside.assign(launch.module->functions.size(), 0);

  auto& special = warp.special;
  for (int axis = 0; axis < 3; ++axis) {
    special[ntid + axis].fill(launch.block[axis]);
    special[ctaid + axis].fill(coordinates(block, launch.grid)[axis]);
    special[nctaid + axis].fill(launch.grid[axis]);
  }
  special[warpid].fill(index);
  special[dynamic_smem_size].fill(launch.shared_bytes);
  for (int lane = 0; lane < warp_size; ++lane) {
    const Extent thread = coordinates(warp.thread(lane), launch.block);
    for (int axis = 0; axis < 3; ++axis) special[tid + axis][lane] = thread[axis];
    const Word bit = Word{1} << lane;
    special[laneid][lane] = lane;
    special[lanemask_eq][lane] = bit;
    special[lanemask_lt][lane] = bit - 1;
    special[lanemask_le][lane] = 2 * bit - 1;
    special[lanemask_gt][lane] = ~(2 * bit - 1);
    special[lanemask_ge][lane] = ~(bit - 1);
  }
  return warp;
}

void Interpreter::resume(Warp& warp, const Launch& launch, Word block) {
  try {
    advance(warp, *launch.module);
  } catch (Failure& failure) {
    if (!failure.violation.empty()) {
      failure.violation += fmt::format(" (block {}, warp {}, PTX line {})", block, warp.index,
                                       launch.module->code[warp.position].line);
    }
    throw;
  }
}

}  // namespace simulated::ptx
