#include "bench/bench.hpp"

#include <cmath>
#include <stigmo/kernels/detail/random.hpp>
#include <thread>

namespace stigmo::bench {

bool Bench::agrees_with_cpu(int64 steps, const std::function<World(Registry&)>& make) const {
  const auto early_digest = [&](Registry& engines) {
    const World world = make(engines);
    world.run(steps);
    return world.summary().get().digest;
  };
  Registry cpu{"cpu"};
  return early_digest(single) == early_digest(cpu);
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>{std::chrono::steady_clock::now() - start}.count();
}

int64 Bench::side(int64 gpu, int64 cpu, int64 small) const {
  return 16 * std::lround(static_cast<double>(size(gpu, cpu, small)) * std::sqrt(scale) / 16);
}

Times Bench::race(const std::function<void()>& work, const std::function<void()>& baseline,
                  int rounds) const {
  const auto time = [&](const std::function<void()>& runner) {
    // The threads of the previous work spin for a while before they sleep.
    if (!on_gpu() && !is_small) std::this_thread::sleep_for(std::chrono::milliseconds{20});
    return milliseconds_of(runner);
  };
  if (!is_small) {
    work();
    baseline();
  }
  Times best{INFINITY, INFINITY};
  for (int round = 0; round < (is_small ? 1 : rounds); ++round) {
    best.ms = min(best.ms, time(work));
    best.baseline_ms = min(best.baseline_ms, time(baseline));
  }
  return best;
}

std::vector<float> random_floats(int64 count, uint64 seed) {
  std::vector<float> values(count);
  const uint64 stream = detail::mix(seed);
#pragma omp parallel for if (count > 1 << 20)
  for (int64 i = 0; i < count; ++i) values[i] = static_cast<float>(detail::mix(stream + i) >> 40) * 0x1p-24F;
  return values;
}

Walls scattered_walls(int64 side) {
  Walls walls{static_cast<int32>(side), static_cast<int32>(side)};
  walls.cells.reserve(side * side);
  for (const float draw : random_floats(side * side, 2)) walls.cells.push_back(draw < 0.1F);
  return walls;
}

}  // namespace stigmo::bench
