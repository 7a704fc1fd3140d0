#include <fmt/format.h>

#include "bench/bench.hpp"

namespace stigmo::bench {

void add_activity(Row& row, const Registry& registry, const std::function<void()>& work) {
  std::vector<EngineActivity> before;
  before.reserve(registry.engine_count());
  for (std::size_t i = 0; i < registry.engine_count(); ++i) before.push_back(registry.engine(i).activity());
  const double seconds = milliseconds_of(work) / 1000;
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    const EngineActivity after = registry.engine(i).activity();
    const auto add = [&](const char* name, auto value) {
      row.details.emplace_back(fmt::format("engine_{}_{}", i, name), static_cast<double>(value));
    };
    add("busy", (after.busy_seconds - before[i].busy_seconds) / seconds);
    add("launches", after.launches - before[i].launches);
    add("peak_queued", after.peak_queued);
    add("mebibytes", static_cast<double>(registry.engine(i).memory().in_use) / (1 << 20));
  }
}

}  // namespace stigmo::bench
