// A sweep's table of values, with a run for each row.
#include <fmt/format.h>

#include <algorithm>
#include <stigmo/objects/detail/named_table.hpp>

#include "model/settings.hpp"
#include "sweep/axis.hpp"

namespace stigmo {
namespace detail {
namespace {

constexpr std::size_t max_table_values = 10'000'000;

std::string first_part(const std::string& key) { return key.substr(0, key.find('.')); }

bool is_model_key(const std::string& name) {
  return std::ranges::count(top_keys(), lower_case(first_part(name))) != 0;
}

/// A cell as a setting writes it.
std::string value_in(NamedTable& table, std::size_t column) {
  const std::string& text = table.text(column);
  if (text.empty()) table.refuse(fmt::format("the column {} has no value", excerpt(table.columns()[column])));
  if (const std::string word = lower_case(text); word == "true" || word == "false") return word;
  if (!table.is_number(column)) return text;
  const double number = table.number(column);
  // A seed may have more digits than a double holds.
  const SweepCell exact = as_number(text);
  return std::holds_alternative<int64>(exact) ? fmt::to_string(std::get<int64>(exact))
                                              : fmt::format("{}", number);
}

}  // namespace
}  // namespace detail

std::vector<Variation> Variation::read_table(const std::filesystem::path& file) {
  using namespace detail;
  NamedTable table{file, is_model_key};
  std::vector<Variation> columns;
  for (const std::string& name : table.columns()) {
    if (!is_model_key(name)) {
      table.refuse(fmt::format("the column {} is no dotted path of a model's key, such as agents.NAME.KEY{}",
                               excerpt(name), suggest(first_part(name), top_keys())));
    }
    // No key starts with a capital, so a header that does has had its case changed.
    columns.push_back({first_part(name) == lower_case(first_part(name)) ? name : lower_case(name), {}, true});
  }
  std::size_t values = 0;
  while (table.next()) {
    for (std::size_t column = 0; column < columns.size(); ++column)
      columns[column].values.push_back(value_in(table, column));
    values += columns.size();
    if (values > max_table_values)
      table.refuse(fmt::format("a table has at most {} values", max_table_values));
  }
  if (values == 0) throw InputError{fmt::format("{}: the table has no rows", shortened(file.native()))};
  return columns;
}

}  // namespace stigmo
