#include "sweep/saved_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sweep/design.hpp"

namespace stigmo::detail {
namespace {

constexpr int max_title_rows = 100;

}  // namespace

std::string header_line(const Sweep& sweep) {
  return csv_line({sweep.columns().begin(), sweep.columns().end()});
}

SavedTable::SavedTable(const Sweep& sweep, const std::filesystem::path& file, bool ends_in_line_end)
    : sweep_{sweep},
      ends_in_line_end_{ends_in_line_end},
      file_{file},
      reader_{file_},
      has_ahead_{reader_.next(ahead_)} {
  read_header();
}

bool SavedTable::next_line() {
  while (has_ahead_) {
    std::swap(line_, ahead_);
    has_ahead_ = reader_.next(ahead_);
    // Spreadsheets save an empty row as bare separators, and DOS ends a file with Ctrl-Z.
    if (line_.text.find_first_not_of(" \t,;|\"\x1a") != std::string::npos) return true;
  }
  return false;
}

void SavedTable::note_other_text(const std::string& text) {
  if (other_text_.empty() && !text.empty()) other_text_ = excerpt(text);
}

void SavedTable::read_header() {
  if (!next_line() || (is_unended() && header_line(sweep_).starts_with(line_.text))) return;
  for (int titles = 0; titles < max_title_rows; ++titles) {
    for (const char separator : {',', ';', '\t', '|'}) {
      const auto names = split_csv(line_.text, separator, sweep_.columns().size() + max_spreadsheet_columns);
      const auto has = [&](const char* name) { return std::ranges::count(*names, name, lower_case) > 0; };
      if (!names || !has("run") || !has("seed")) continue;
      separator_ = separator;
      return place_columns(*names);
    }
    if (!line_.text.starts_with("sep=")) note_other_text(line_.text);
    if (!next_line()) break;
  }
  throw Error{"runs.csv does not have this sweep's header, with the columns run and seed"};
}

void SavedTable::place_columns(const std::vector<std::string>& names) {
  Names missing = sweep_.columns();  // those that are found become empty
  for (const std::string& name : names) {
    columns_.emplace_back();
    if (name.empty()) continue;
    auto found = std::ranges::find(missing, name);
    if (found == missing.end()) found = std::ranges::find(missing, lower_case(name), lower_case);
    if (found == missing.end()) {
      note_other_text(name);
      continue;
    }
    columns_.back() = found - missing.begin();
    found->clear();
  }
  std::erase(missing, "");
  if (!missing.empty()) refuse("is not this sweep's header: it lacks " + list_names(missing));
}

bool SavedTable::next(Row& row) {
  if (!next_line()) return false;
  auto cells = split_csv(line_.text, separator_, columns_.size() + max_spreadsheet_columns);
  row.is_ended = !is_unended();
  if (!row.is_ended && (!cells || cells->size() < sweep_.columns().size())) return false;
  if (!cells) refuse("is not a row of this sweep: a quote in it stays open, or it has too many cells");
  row.cells.assign(sweep_.columns().size(), "");
  for (std::size_t place = 0; place < cells->size(); ++place) {
    std::string& cell = (*cells)[place];
    if (place < columns_.size() && columns_[place]) {
      row.cells[*columns_[place]] = std::move(cell);
    } else {
      note_other_text(cell);
    }
  }
  const double run = as_double(number(row.cells[0])).value_or(-1);
  if (run >= static_cast<double>(sweep_.size())) {
    refuse(fmt::format("is run {}, and this sweep has only {}; were there more replicates?", run,
                       sweep_.size()));
  }
  if (run < 0 || run != std::floor(run) || !is_seed_of(static_cast<int64>(run), row.cells[1]))
    refuse("is not a row of this sweep");
  row.run = static_cast<int64>(run);
  return true;
}

/// A spreadsheet may have rounded the seed to as few as three digits, or have grouped its thousands.
bool SavedTable::is_seed_of(int64 run, std::string cell) const {
  const uint64 seed = sweep_.seed(run);
  const auto exact = static_cast<double>(seed);
  if (std::abs(as_double(number(cell)).value_or(-1) - exact) <= exact / 100) return true;
  std::erase_if(cell, [](char c) { return c < '0' || c > '9'; });
  return cell == std::to_string(seed);
}

SweepCell SavedTable::number(std::string cell) const {
  if (separator_ != ',') std::ranges::replace(cell, ',', '.');
  return cell == "-0" ? SweepCell{-0.0} : as_number(cell);
}

void SavedTable::refuse(const std::string& cause) const {
  throw Error{fmt::format("line {} of runs.csv {}", line_.number, cause)};
}

}  // namespace stigmo::detail
