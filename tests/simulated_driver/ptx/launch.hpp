#pragma once

#include <memory>
#include <random>

#include "ptx/launch_memory.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {

using Extent = std::array<unsigned, 3>;
inline Word volume(const Extent& extent) { return Word{extent[0]} * extent[1] * extent[2]; }

struct Launch {
  const Module* module;
  const Function* kernel;
  Lanes* constants;
  Extent grid, block;
  Word shared_bytes;
  std::vector<std::byte> parameters;
};

/// Runs kernels. Blocks and warps go in a seeded order, which no result may depend on.
class Interpreter {
 public:
  void run(const Launch& launch, AddressSpace& global, const Operation& operation, std::mt19937_64& random);

 private:
  struct Frame {
    Warp warp;
    std::unique_ptr<Lanes[]> registers;  ///< left untouched until used, since a module may declare millions
    std::size_t register_count = 0;
  };

  void run_block(const Launch& launch, Word block, Word first_warp);
  Warp& start_warp(Frame& frame, const Launch& launch, Word block, int index);
  void resume(Warp& warp, const Launch& launch, Word block);

  LaunchMemory memory_;
  std::array<Frame, 32> frames_;
};

}  // namespace simulated::ptx
