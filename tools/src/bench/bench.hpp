// What the cases of `stigmo bench` share. To add one, write its function and name it in cases.hpp.
#pragma once

#include <functional>
#include <stigmo/objects/world.hpp>
#include <stigmo/scheduler/registry.hpp>
#include <string>
#include <vector>

namespace stigmo::bench {

/// Milliseconds for one unit of the work, and for one of its baseline.
struct Times {
  double ms = 0;
  double baseline_ms = 0;

  /// When one call did `units` of either.
  Times per(int64 units) const {
    return {ms / static_cast<double>(units), baseline_ms / static_cast<double>(units)};
  }
};

struct Row {
  std::string work;
  std::string baseline;
  Times times;
  bool checked = false;  ///< the work's result was compared, and was right
  std::vector<std::pair<std::string, double>> details;
};
using Rows = std::vector<Row>;

struct Bench {
  Registry& registry;  ///< of every engine that was asked for
  Registry& single;    ///< of the first one alone
  bool is_small;
  int64 scale;  ///< how many times the usual work a case takes

  Engine& engine() const { return single.engine(); }
  bool on_gpu() const { return engine().info().kind == EngineKind::cuda; }

  /// One of three sizes: for a GPU, for a CPU, and for a quick check that the case works.
  int64 size(int64 gpu, int64 cpu, int64 small) const { return is_small ? small : on_gpu() ? gpu : cpu; }
  /// As size, for the number of things that a case works on.
  int64 count(int64 gpu, int64 cpu, int64 small) const { return scale * size(gpu, cpu, small); }
  /// As size, for the side of a square whose cells a case works on. It stays a multiple of 16.
  int64 side(int64 gpu, int64 cpu, int64 small) const;

  /// Runs both in turn, once to warm up and then `rounds` times, and gives the fastest time of each. Either
  /// must return only when its work has finished.
  Times race(const std::function<void()>& work, const std::function<void()>& baseline, int rounds = 5) const;

  /// Whether a new world's first steps give the digest that they give on a CPU.
  bool agrees_with_cpu(int64 steps, const std::function<World(Registry&)>& make) const;
};

/// The name of a CPU baseline that OpenMP shares among the cores, if this build has it.
inline std::string threaded(const std::string& name) {
#ifdef _OPENMP
  return name + ", OpenMP";
#else
  return name + ", one thread";
#endif
}

double milliseconds_of(const std::function<void()>& work);

/// Does `work` once more, and adds what each engine did meanwhile to the row's details.
void add_activity(Row& row, const Registry& registry, const std::function<void()>& work);

/// Uniform in [0, 1), and the same for the same seed.
std::vector<float> random_floats(int64 count, uint64 seed);

/// Walls in a random tenth of a square's cells, which leaves no stretch free of them.
Walls scattered_walls(int64 side);

/// Billions a second.
inline double giga_rate(int64 count, double ms) { return static_cast<double>(count) / ms / 1e6; }

}  // namespace stigmo::bench
