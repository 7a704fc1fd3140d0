#include <fmt/format.h>

#include <stigmo/engine/buffer.hpp>
#include <stigmo/kernels/observer.hpp>

#include "bench/cases.hpp"
#include "bench/mold.hpp"
#include "bench/physarum_kernels.hpp"
#include "bench/plain_loop.hpp"

namespace stigmo::bench {
namespace {

constexpr uint64 mold_seed = 1;

/// The plain version: kernels on a GPU, and OpenMP loops on a CPU.
class PlainPhysarum {
 public:
  PlainPhysarum(const Bench& bench, int32 side, const AgentTable& agents)
      : bench_{bench},
        grid_{side, side, mold_trail.diffusion, mold_trail.evaporation},
        count_{std::ssize(agents.x)},
        cells_{int64{side} * side},
        columns_{bench.engine(), 3 * count_},
        planes_{bench.engine(), bench.on_gpu() ? 2 * cells_ : 0},
        deposits_{bench.engine(), cells_},
        trail_(cells_),
        next_trail_(cells_) {
    std::vector<float> columns = agents.x;
    columns.insert(columns.end(), agents.y.begin(), agents.y.end());
    for (const double heading : agents["heading"]) columns.push_back(static_cast<float>(heading));
    columns_.upload(columns).get();
    float* const x = columns_.pointer();
    float* const plane = bench.on_gpu() ? planes_.pointer() : nullptr;
    mold_ = {side,
             {x, x + count_, x + 2 * count_},
             plane ? plane : trail_.data(),
             plane ? plane + cells_ : next_trail_.data(),
             deposits_.pointer()};
  }

  void run(int64 steps) {
    if (bench_.on_gpu()) {
      executor_of(bench_.engine())
          .submit({},
                  [&](detail::Device& device) {
                    for (int64 step = 0; step < steps; ++step) step_on_gpu(device);
                  })
          .get();
    } else {
      for (int64 step = 0; step < steps; ++step) step_on_cpu();
    }
  }

  std::vector<float> trail() const {
    if (!bench_.on_gpu()) return trail_;
    const std::vector<float> both = planes_.download().get();
    return {both.begin() + steps_ % 2 * cells_, both.begin() + (steps_ % 2 + 1) * cells_};
  }

 private:
  /// What the rule's `me.chance("side", ...)` draws from.
  uint64 next_coins() {
    using namespace detail;
    return derive(derive(mix(mold_seed), hash_name("mold")), steps_++) ^ RandomKey { "side" }.hash;
  }

  void step_on_gpu(detail::Device& device) {
    device.launch(move_plain_agent_kernel, {count_}, mold_, next_coins());
    device.launch(add_plain_deposit_kernel, {cells_}, mold_);
    device.launch(diffuse_plain_trail_kernel, {grid_.width, grid_.height}, mold_, rates_of(grid_));
    std::swap(mold_.trail, mold_.next_trail);
  }

  template <class Body>
  static void in_parallel(int64 count, const Body& body) {
#pragma omp parallel for
    for (int64 first = 0; first < count; first += 4096) {
      detail::run_natively([&] {
        for (int64 i = first; i < min(first + 4096, count); ++i) body(i);
      });
    }
  }

  void step_on_cpu() {
    in_parallel(count_, [mold = mold_, coins = next_coins()](int64 i) { move_plain_agent(i, mold, coins); });
    in_parallel(cells_, [mold = mold_](int64 cell) { add_plain_deposit(cell, mold); });
    step_plainly(grid_, {}, trail_, next_trail_);
    trail_.swap(next_trail_);
    std::swap(mold_.trail, mold_.next_trail);
  }

  const Bench& bench_;
  GridOptions grid_;
  int64 count_;
  int64 cells_;
  int64 steps_ = 0;
  Buffer<float> columns_;
  Buffer<float> planes_;
  Buffer<int32> deposits_;
  std::vector<float> trail_;
  std::vector<float> next_trail_;
  PlainMold mold_{};
};

/// Agents gather as time goes on, which changes the speed, so each round starts afresh and times the same
/// steps as tools/peers.py does.
struct MoldSteps {
  int64 warm_up;
  int64 timed;

  explicit MoldSteps(const Bench& bench) : warm_up{bench.size(64, 2, 2)}, timed{bench.size(256, 32, 2)} {}

  /// For one step.
  template <class Run>
  double milliseconds(const Run& run) const {
    run(warm_up);
    return milliseconds_of([&] { run(timed); }) / static_cast<double>(timed);
  }
};

Row race_physarum(const Bench& bench, const Mold& mold) {
  const MoldSteps steps{bench};
  const World world = mold.make(bench.single, mold_seed);
  const WorldSnapshot start = world.snapshot().get();
  const auto bytes = static_cast<double>(bench.engine().memory().in_use);
  Row row{fmt::format("{}, {} agents", mold.describe(), mold.agents()),
          bench.on_gpu() ? "three plain kernels" : threaded("plain loops"),
          {1e300, 1e300},
          true};
  for (int64 round = 0; round < bench.size(5, 1, 1); ++round) {
    PlainPhysarum plain{bench, static_cast<int32>(mold.options.width), start.populations[0].agents};
    world.restore(start).get();
    row.times.baseline_ms = min(row.times.baseline_ms, steps.milliseconds([&](int64 n) { plain.run(n); }));
    row.times.ms = min(row.times.ms, steps.milliseconds([&](int64 n) { world.run(n).get(); }));
    row.checked = row.checked && world.field("trail").download().get().cells == plain.trail();
  }
  row.details = {{"gagents_per_s", giga_rate(mold.agents(), row.times.ms)},
                 {"bytes_per_cell", bytes / static_cast<double>(mold.options.width * mold.options.height)}};
  return row;
}

/// Timed once, and checked by the digest of its first steps on a CPU.
Row time_harder_kind(const Bench& bench, const Mold& mold, const Row& first) {
  const bool checked = bench.agrees_with_cpu(3, [&](Registry& on) { return mold.make(on, mold_seed); });
  const World world = mold.make(bench.single, mold_seed);
  const double ms = MoldSteps{bench}.milliseconds([&](int64 n) { world.run(n).get(); });
  return {mold.describe(), "the first row", {ms, first.times.ms}, checked};
}

}  // namespace

Rows physarum_case(const Bench& bench) {
  const Mold torus = Mold::on_torus(bench.side(4096, 4096, 64));
  Rows rows{race_physarum(bench, torus)};
  for (const Mold& kind : torus.harder_kinds()) rows.push_back(time_harder_kind(bench, kind, rows[0]));
  return rows;
}

Rows small_physarum_case(const Bench& bench) {
  return {race_physarum(bench, Mold::on_torus(bench.side(1024, 1024, 32)))};
}

}  // namespace stigmo::bench
