#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "bench/cases.hpp"
#include "commands.hpp"

namespace stigmo::command {
namespace {

struct BenchCase {
  std::string_view name;
  bench::Rows (*run)(const bench::Bench&);
};

std::vector<BenchCase> choose_cases(const std::vector<std::string>& names) {
#define STIGMO_LIST_CASE(name, function) {name, bench::function},
  std::vector<BenchCase> all{STIGMO_BENCH_CASES(STIGMO_LIST_CASE)};
#undef STIGMO_LIST_CASE
  if (names.empty()) return all;
  std::vector<BenchCase> chosen;
  for (const std::string& name : names) {
    const auto found = std::find_if(all.begin(), all.end(), [&](auto& known) { return known.name == name; });
    if (found == all.end()) {
      std::string list;
      for (const BenchCase& known : all) list += fmt::format("{}{}", list.empty() ? "" : ", ", known.name);
      throw InputError{fmt::format("there is no benchmark \"{}\"; the cases are {}", name, list)};
    }
    chosen.push_back(*found);
  }
  return chosen;
}

std::string describe_time(double ms) {
  return ms < 0.1 ? fmt::format("{:.3g} us", ms * 1000) : fmt::format("{:.4g} ms", ms);
}

constexpr std::string_view bench_columns = "{:<15}{:<44}{:>11}  {:<30}{:>11}{:>9}  {}\n";

void print_bench_row(std::string_view name, const bench::Row& row) {
  fmt::print(bench_columns, name, row.work, describe_time(row.times.ms), row.baseline,
             describe_time(row.times.baseline_ms),
             fmt::format("{:.2f}x", row.times.baseline_ms / row.times.ms), row.checked ? "ok" : "WRONG");
  std::string details;
  for (const auto& [key, value] : row.details) details += fmt::format("  {} {:.4g}", key, value);
  if (!details.empty()) fmt::print("{:15}{}\n", "", details);
  std::fflush(stdout);
}

nlohmann::ordered_json bench_row_json(std::string_view name, const bench::Row& row,
                                      const DeviceInfo& device) {
  nlohmann::ordered_json json{{"case", name},
                              {"work", row.work},
                              {"ms", row.times.ms},
                              {"baseline", row.baseline},
                              {"baseline_ms", row.times.baseline_ms},
                              {"ratio", row.times.baseline_ms / row.times.ms},
                              {"checked", row.checked},
                              {"engine", device.name},
                              {"model", device.model}};
  for (const auto& [key, value] : row.details) json[key] = value;
  return json;
}

}  // namespace

int run_benchmarks(const CommonOptions& common, const BenchOptions& options) {
  const std::vector<BenchCase> cases = choose_cases(options.cases);
  Engines registry{common};
  const DeviceInfo& device = registry.engine().info();
  std::optional<Registry> single;
  if (registry.engine_count() > 1) single.emplace(device.name);
  const bench::Bench bench{registry, single ? *single : registry, options.is_small, options.scale};

  if (!common.json) {
    fmt::print("{}: {}\n\n", device.name, device.model);
    fmt::print(bench_columns, "case", "work", "time", "baseline", "time", "speed", "result");
  }
  auto rows = nlohmann::ordered_json::array();
  bool all_right = true;
  for (const auto& [name, run] : cases) {
    for (const bench::Row& row : run(bench)) {
      common.json ? rows.push_back(bench_row_json(name, row, device)) : print_bench_row(name, row);
      all_right = all_right && row.checked;
    }
    bench.registry.free_all();
    bench.single.free_all();
  }
  if (common.json) fmt::print("{}\n", rows.dump(2));
  if (!all_right) throw Error{"a benchmark computed a wrong result"};
  return exit_success;
}

}  // namespace stigmo::command
