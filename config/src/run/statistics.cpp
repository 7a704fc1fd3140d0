#include "run/statistics.hpp"

#include <charconv>
#include <stigmo/objects/detail/writers.hpp>

namespace stigmo::detail {

std::string StatisticsRows::add(const WorldSummary& summary) {
  CsvLine line;
  std::string header;
  if (is_empty()) {
    line.text("step");
    for_each_statistic(summary, [&](const std::string& name, auto /*value*/) { line.text(name); });
    header = line.finish();
  }
  line.number(summary.steps);
  for_each_statistic(summary, [&](const std::string& /*name*/, auto value) { line.number(value); });
  last_step_ = summary.steps;
  return header + line.finish();
}

std::string StatisticsRows::continue_from(std::string_view text) {
  std::string kept;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
    int64 step = -1;  // stays so for the header
    std::from_chars(&text[start], &text[end], step);
    if (step >= 0 && !is_due(step, false)) continue;
    kept += text.substr(start, end + 1 - start);
    last_step_ = step;
  }
  return is_empty() ? "" : kept;
}

}  // namespace stigmo::detail
