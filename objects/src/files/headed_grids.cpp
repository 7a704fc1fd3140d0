// The text formats whose header gives the size: ESRI ASCII grids and MovingAI maps.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stigmo/engine/detail/log.hpp>

#include "files/map_formats.hpp"

namespace stigmo::detail {
namespace {

std::string header_key(const Line& line) {
  const std::string_view text = trim(line.text);
  return lower_case(text.substr(0, text.find_first_of(" \t,;")));
}

bool opens_with_key(const TextLines& lines, std::string_view key) {
  const auto first = lines.ahead().begin();
  return std::any_of(first, first + std::min<std::ptrdiff_t>(std::ssize(lines.ahead()), 20),
                     [&](const Line& line) { return header_key(line) == key; });
}

/// Lines of a key and a value, in any case and order.
class GridHeader {
 public:
  explicit GridHeader(const TextLines& lines) : lines_{lines} {}

  void add(const Line& line) {
    const std::string key = header_key(line);
    const std::string_view rest = trim(line.text).substr(key.size());
    const Cells cells =
        split_cells(rest, rest.starts_with(',') || rest.starts_with(';') ? rest.front() : ' ');
    if (!values_.emplace(key, Line{cells.empty() ? "" : std::string{cells.back()}, line.number}).second) {
      lines_.refuse(line, fmt::format("the header gives {} twice", excerpt(key)));
    }
  }

  std::int64_t side(const std::string& key) const {
    const auto found = values_.find(key);
    if (found == values_.end()) lines_.file().refuse(fmt::format("its header lacks {}", key));
    if (const auto side = parse_whole_number(found->second.text)) return *side;
    lines_.refuse(found->second,
                  fmt::format("{} must be a whole number, not {}", key, excerpt(found->second.text)));
  }

  double number_or(const std::string& key, double fallback) const {
    const auto found = values_.find(key);
    if (found == values_.end()) return fallback;
    if (const auto number = parse_number(found->second.text)) return *number;
    lines_.refuse(found->second,
                  fmt::format("{} must be a number, not {}", key, excerpt(found->second.text)));
  }

 private:
  const TextLines& lines_;
  std::map<std::string, Line> values_;
};

/// Programs round the largest float, a favorite for NODATA, to different lengths in header and body.
bool is_no_data(double value, double no_data) {
  if (std::isnan(no_data)) return std::isnan(value);
  return value == no_data || static_cast<float>(value) == static_cast<float>(no_data) ||
         (std::abs(no_data) > 1e38 && std::abs(value / no_data - 1) < 1e-5);
}

bool is_esri_key(std::string_view key) {
  constexpr std::string_view keys[] = {"ncols",     "nrows",        "xllcorner", "yllcorner",
                                       "xllcenter", "yllcenter",    "cellsize",  "dx",
                                       "dy",        "nodata_value", "nodata",    "byteorder"};
  return std::find(std::begin(keys), std::end(keys), key) != std::end(keys);
}

}  // namespace

bool is_esri_grid(const TextLines& lines) {
  return opens_with_key(lines, "ncols") || opens_with_key(lines, "nrows");
}

void scan_esri_grid(TextLines& lines, MapRows& rows) {
  GridHeader header{lines};
  Line line;
  bool more = lines.next(line);
  while (more && !is_esri_key(header_key(line))) more = lines.next(line);
  for (; more && is_esri_key(header_key(line)); more = lines.next(line)) header.add(line);
  const std::int64_t width = header.side("ncols");
  rows.begin(width, header.side("nrows"), 1);
  const double no_data = header.number_or("nodata_value", header.number_or("nodata", -9999));

  // Between spaces, as the format has it, a comma is a decimal mark; a spreadsheet may have put others.
  const char separator = find_separator(line.text);
  NumberReader numbers{lines, separator};
  bool has_no_data = false;
  for (; more; more = lines.next(line)) {
    const Cells cells = split_cells(line.text, separator == '\t' ? ' ' : separator);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const double value = numbers.read(line, i, cells[i]);
      const bool missing = is_no_data(value, no_data);
      has_no_data |= missing;
      rows.add(missing ? rows.as_walls() : rows.as_walls() && std::isfinite(value) ? 0 : value, line.number);
    }
  }
  numbers.finish();
  if (rows.as_walls() && !has_no_data) {
    log(LogLevel::warning,
        lines.file().path().string() + " gives no walls: in an ESRI grid they are the NODATA cells");
  }
}

bool is_moving_ai_map(const TextLines& lines) {
  return opens_with_key(lines, "height") && opens_with_key(lines, "width") && opens_with_key(lines, "map");
}

void scan_moving_ai_map(TextLines& lines, MapRows& rows) {
  GridHeader header{lines};
  Line line;
  while (lines.next(line) && lower_case(trim(line.text)) != "map") header.add(line);
  const std::int64_t width = header.side("width");
  rows.begin(width, header.side("height"), 1);
  while (lines.next(line)) {
    const std::string_view cells = trim(line.text);
    if (const std::size_t odd = cells.find_first_not_of(".GS@OTW"); odd != std::string_view::npos) {
      lines.refuse(line,
                   fmt::format("column {} starts {}, but a cell is one of . G S (open) or @ O T W (walls)",
                               odd + 1, excerpt(cells.substr(odd))));
    }
    if (std::ssize(cells) != width) {
      lines.refuse(
          line,
          fmt::format("this row has {} cells, but the header's width is {}; the map is ragged or cut off",
                      cells.size(), width));
    }
    for (const char cell : cells) rows.add(cell != '.' && cell != 'G' && cell != 'S', line.number);
  }
}

}  // namespace stigmo::detail
