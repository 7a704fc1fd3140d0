// How long a read of a small grid takes while another object has a long run on the same engine.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/objects/pheromone_grid.hpp>
#include <thread>

#include "bench/cases.hpp"
#include "bench/mold.hpp"

namespace stigmo::bench {
namespace {

/// Reads one cell after each of a series of random pauses, and keeps the times.
class Reader {
 public:
  explicit Reader(const Bench& bench)
      : grid_{bench.single, {.width = 64, .height = 64}}, mean_pause_ms_{bench.is_small ? 0.5 : 5} {
    grid_.fill(value);
    grid_.get({{1, 1}}).wait();
  }

  /// Random, so that reads do not fall into step with the run's chunks.
  std::chrono::nanoseconds next_pause() const {
    return std::chrono::nanoseconds{
        static_cast<int64>(2e6 * mean_pause_ms_ * draws_[times_.size() % draws_.size()])};
  }

  void read() {
    times_.push_back(milliseconds_of([&] { is_right_ &= grid_.get({{1, 1}}).get()[0] == value; }));
  }

  /// The least time that this share of the reads kept to.
  double percentile(double share) {
    std::ranges::sort(times_);
    return times_[static_cast<std::size_t>(std::ceil(share * reads())) - 1];
  }
  double reads() const { return static_cast<double>(times_.size()); }
  bool is_right() const { return is_right_; }

 private:
  static constexpr float value = 3;

  PheromoneGrid grid_;
  double mean_pause_ms_;
  std::vector<float> draws_ = random_floats(4096, 5);
  std::vector<double> times_;
  bool is_right_ = true;
};

/// `make` gives the same grid or world each time. Its run has a fixed number of steps, so it ends however the
/// engine treats the reads.
template <class Make>
Row read_beside_run(const Bench& bench, const std::string& other, const Make& make) {
  const auto settled = [&] {
    auto object = make();
    object.step().get();
    return object;
  };
  const auto wanted_ms = static_cast<double>(bench.size(2000, 1000, 4));
  int64 steps = 1;
  for (const auto trial = settled(); milliseconds_of([&] { trial.run(steps).get(); }) < wanted_ms / 8;)
    steps *= 2;
  steps *= 8;

  const auto alone = settled();
  const double alone_ms = milliseconds_of([&] { alone.run(steps).get(); });

  Reader idle{bench};
  for (int64 i = 0; i < bench.size(50, 50, 2); ++i) {
    std::this_thread::sleep_for(idle.next_pause());
    idle.read();
  }

  Reader busy{bench};
  const auto disturbed = settled();
  const double disturbed_ms = milliseconds_of([&] {
    const Run run = disturbed.run(steps);
    do busy.read();
    while (!run.wait_for(busy.next_pause()));
  });
  return {
      "a read beside " + other + ", 99%",
      "a read when idle, median",
      {busy.percentile(0.99), idle.percentile(0.5)},
      idle.is_right() && busy.is_right() && disturbed.summary().get().digest == alone.summary().get().digest,
      {{"median_ms", busy.percentile(0.5)},
       {"reads", busy.reads()},
       {"run_ms", alone_ms},
       {"run_loss_share", disturbed_ms / alone_ms - 1}}};
}

}  // namespace

Rows latency_case(const Bench& bench) {
  const int64 side = bench.side(8192, 2048, 32);
  const std::vector<float> values = random_floats(side * side, 1);
  const auto make_grid = [&] {
    const PheromoneGrid grid{bench.single, {side, side, 0.3F}};
    grid.upload(values);
    return grid;
  };
  const Mold mold = Mold::on_torus(bench.side(4096, 512, 16));
  return {read_beside_run(bench, fmt::format("a {0}x{0} grid", side), make_grid),
          read_beside_run(bench, fmt::format("{0}x{0} Physarum", mold.options.width),
                          [&] { return mold.make(bench.single, 1); })};
}

}  // namespace stigmo::bench
