// The loop of a simulation that keeps its own agents: deposit at all positions, step, and read `uphill`
// there.
#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "bench/bare_device.hpp"
#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

struct FloatPair {
  float x;
  float y;
};

/// Agents at random places on a torus, and what their first ticks give on a CPU.
class Ticks {
 public:
  Ticks(const Bench& bench, int64 agents, int64 side, int64 ticks_a_round)
      : bench_{bench}, agents_{agents}, options_{side, side, 0.3F, 0.01F}, ticks_a_round_{ticks_a_round} {
    Registry cpu{"cpu"};
    const PheromoneGrid grid{cpu, options_};
    const std::vector<Position> positions = places<Position>();
    for (int64 i = 0; i < checked_ticks; ++i) right_headings_ = tick(grid, positions);
    right_digest_ = grid.summary().get().digest;
  }

  Row in_vectors() const {
    const std::vector<Position> positions = places<Position>();
    std::vector<float> headings;
    return against_link<Position>(
        "std::vectors", [&](const PheromoneGrid& grid) { headings = tick(grid, positions); },
        [&] { return headings; });
  }

  template <class Point>
  Row in_host_buffers(const char* name) const {
    const HostBuffer<Point> positions{bench_.engine(), agents_};
    const HostBuffer<float> headings{bench_.engine(), agents_};
    std::ranges::copy(places<Point>(), positions.span().begin());
    return against_link<Point>(
        name, [&](const PheromoneGrid& grid) { tick(grid, positions, headings); },
        [&] { return std::vector<float>{headings.span().begin(), headings.span().end()}; });
  }

  Row in_device_buffers() const {
    const Buffer<FloatPair> positions{bench_.engine(), agents_};
    const Buffer<float> headings{bench_.engine(), agents_};
    positions.upload(places<FloatPair>());
    const PheromoneGrid alone{bench_.single, options_};
    alone.upload(random_floats(options_.width * options_.height, 1));
    return measure(
        "Buffers", [&](const PheromoneGrid& grid) { tick(grid, positions, headings); },
        [&] { return headings.download().get(); }, "the step alone, with a wait",
        [&] { alone.step().get(); });
  }

 private:
  using Tick = std::function<void(const PheromoneGrid&)>;
  using Headings = std::function<std::vector<float>()>;
  static constexpr int64 checked_ticks = 3;

  static std::vector<float> tick(const PheromoneGrid& grid, const std::vector<Position>& positions) {
    grid.deposit(positions, 1.0F);
    grid.step();
    return grid.uphill(positions).get();
  }

  static void tick(const PheromoneGrid& grid, const PositionView& positions, const View<float>& headings) {
    grid.deposit(positions, 1.0F);
    grid.step();
    grid.uphill_into(positions, headings).get();
  }

  template <class Point>
  std::vector<Point> places() const {
    const std::vector<float> draws = random_floats(2 * agents_, 3);
    const auto side = static_cast<float>(options_.width);
    std::vector<Point> points(agents_);
    for (int64 i = 0; i < agents_; ++i) points[i] = {draws[2 * i] * side, draws[2 * i + 1] * side};
    return points;
  }

  /// The baseline only moves a tick's arguments and results: the positions up twice, and the headings down.
  template <class Point>
  Row against_link(const char* where, const Tick& one_tick, const Headings& headings) const {
    const HostBuffer<Point> pinned{bench_.engine(), agents_};
    const Buffer<Point> on_device{bench_.engine(), agents_};
    bench_.engine().synchronize();
    const auto bare = open_bare(bench_.engine().info());
    const auto copies = [&, host = pinned.pointer(), device = on_device.pointer()] {
      for (int call = 0; call < 2; ++call) bare->copy_from_host(device, host, agents_ * int64{sizeof(Point)});
      bare->copy_to_host(host, device, agents_ * int64{sizeof(float)});
      bare->synchronize();
    };
    return measure(where, one_tick, headings,
                   bench_.on_gpu() ? "its bytes as raw pinned copies" : "its bytes by memcpy", copies);
  }

  Row measure(const char* where, const Tick& one_tick, const Headings& headings, const char* baseline,
              const std::function<void()>& one_baseline) const {
    const PheromoneGrid grid{bench_.single, options_};
    for (int64 i = 0; i < checked_ticks; ++i) one_tick(grid);
    const bool is_right = headings() == right_headings_ && grid.summary().get().digest == right_digest_;
    const auto ticks = [&] {
      for (int64 i = 0; i < ticks_a_round_; ++i) one_tick(grid);
    };
    const auto baselines = [&] {
      for (int64 i = 0; i < ticks_a_round_; ++i) one_baseline();
    };
    return {fmt::format("{} on {}x{}, {}", agents_, options_.width, options_.height, where), baseline,
            bench_.race(ticks, baselines).per(ticks_a_round_), is_right};
  }

  const Bench& bench_;
  int64 agents_;
  GridOptions options_;
  int64 ticks_a_round_;
  std::vector<float> right_headings_;
  uint64 right_digest_ = 0;
};

}  // namespace

Rows tick_case(const Bench& bench) {
  const Ticks many{bench, bench.count(1'000'000, 1'000'000, 100), bench.side(4096, 4096, 32),
                   bench.size(50, 3, 1)};
  const Ticks few{bench, bench.count(1000, 1000, 10), bench.side(256, 256, 16), bench.size(1000, 500, 1)};
  return {many.in_vectors(), many.in_host_buffers<FloatPair>("HostBuffers"), many.in_device_buffers(),
          few.in_vectors(), many.in_host_buffers<Position>("HostBuffers, double")};
}

}  // namespace stigmo::bench
