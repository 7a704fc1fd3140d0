#include "figure/chart_panels.hpp"

#include <algorithm>
#include <stigmo/objects/detail/named_table.hpp>

namespace stigmo::detail {
namespace {

constexpr int64 chart_stretches = 1000;

void add_point(Series& series, std::array<double, 2> point, int64 stretch_steps) {
  auto& points = series.points;
  const auto stretch_of = [&](double step) { return static_cast<int64>(step) / stretch_steps; };
  points.push_back(point);
  if (points.size() < 4 || stretch_of(points.end()[-3][0]) != stretch_of(point[0])) return;
  // Of three points in one stretch, the one with the middle value goes.
  std::ranges::sort(points.end() - 3, points.end(), {}, [](const auto& other) { return other[1]; });
  points.erase(points.end() - 2);
  std::ranges::sort(points.end() - 2, points.end());
}

}  // namespace

std::vector<Panel> read_panels(const std::filesystem::path& statistics, const std::vector<Names>& chart,
                               int64 last_step) {
  NamedTable table{statistics, [](const std::string& name) { return name == "step"; }};
  std::vector<Panel> panels;
  std::vector<std::size_t> columns;
  for (const Names& names : chart) {
    Panel& panel = panels.emplace_back();
    for (const std::string& name : names) {
      panel.push_back({name});
      columns.push_back(index_among(table.columns(), name, "stats.csv", "column"));
    }
  }
  for (int64 stretch_steps = 0; table.next();) {
    const double step = table.number(0);
    if (stretch_steps == 0) stretch_steps = (last_step - static_cast<int64>(step)) / chart_stretches + 1;
    auto column = columns.begin();
    for (Panel& panel : panels) {
      for (Series& series : panel) {
        if (table.is_number(*column) && std::isfinite(table.number(*column)))
          add_point(series, {step, table.number(*column)}, stretch_steps);
        ++column;
      }
    }
  }
  return panels;
}

}  // namespace stigmo::detail
