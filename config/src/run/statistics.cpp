#include "run/statistics.hpp"

#include <algorithm>
#include <charconv>
#include <stigmo/objects/detail/named_table.hpp>
#include <stigmo/objects/detail/writers.hpp>

namespace stigmo::detail {

Names statistics_of(const ModelDescription& model) {
  WorldSummary blank;
  for (const FieldDescription& field : model.fields) blank.fields.push_back({{}, field.name});
  for (const RuleDescription& part : model.populations) {
    blank.populations.push_back({part.name});
    for (const std::string& counter : part.rule.counters())
      blank.populations.back().counters.push_back({counter});
  }
  for (const RuleDescription& part : model.cell_rules) {
    blank.cell_rules.push_back({part.name});
    for (const std::string& counter : part.rule.counters())
      blank.cell_rules.back().counters.push_back({counter});
  }
  for (const std::string& name : model.output.measures) blank.measures.push_back({name});
  return statistics_of(blank);
}

Names statistics_of(const WorldSummary& summary) {
  Names names;
  for_each_statistic(summary, [&](const std::string& name, auto /*value*/) { names.push_back(name); });
  return names;
}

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

std::string StatisticsRows::continue_from(std::string_view text, const Names& statistics) {
  std::string kept;
  std::vector<std::size_t> columns;  // of the statistics, in the earlier text
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
    int64 step = -1;  // stays so for the header
    std::from_chars(&text[start], &text[end], step);
    if (step >= 0 && !is_due(step, false)) continue;
    const Names cells = split_csv(text.substr(start, end - start), ',', SIZE_MAX).value_or(Names{""});
    kept += cells[0];
    for (std::size_t index = 0; index < statistics.size(); ++index) {
      if (start == 0) columns.push_back(std::ranges::find(cells, statistics[index]) - cells.begin());
      kept += ',' + (start == 0                      ? statistics[index]
                     : columns[index] < cells.size() ? cells[columns[index]]
                                                     : "");
    }
    kept += '\n';
    last_step_ = step;
  }
  return is_empty() ? "" : kept;
}

}  // namespace stigmo::detail
