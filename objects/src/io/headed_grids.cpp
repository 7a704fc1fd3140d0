// The text formats whose header gives the size: the ASCII grids of ESRI, GRASS and Surfer, and MovingAI maps.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/map_formats.hpp"

namespace stigmo::detail {
namespace {

std::string header_key(const Line& line) {
  const std::string_view text = trim(line.text);
  return lower_case(text.substr(0, text.find_first_of(" \t,;:=")));
}

const Line* find_key(const TextLines& lines, std::string_view key) {
  const auto first = lines.ahead().begin();
  const auto last = first + std::min<std::ptrdiff_t>(std::ssize(lines.ahead()), 20);
  const auto found = std::find_if(first, last, [&](const Line& line) { return header_key(line) == key; });
  return found == last ? nullptr : &*found;
}

bool opens_with_key(const TextLines& lines, std::string_view key) { return find_key(lines, key) != nullptr; }

/// Lines of a key and a value, in any case and order.
class GridHeader {
 public:
  explicit GridHeader(const TextLines& lines) : lines_{lines} {}

  void add(const Line& line) {
    const std::string key = header_key(line);
    std::string_view rest = trim(line.text).substr(key.size());
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t:=")));
    const Cells cells =
        split_cells(rest, rest.starts_with(',') || rest.starts_with(';') ? rest.front() : ' ');
    if (!values_.emplace(key, Line{cells.empty() ? "" : std::string{cells.back()}, line.number}).second) {
      lines_.refuse(line, fmt::format("the header gives {} twice", excerpt(key)));
    }
  }

  /// Skips any titles, adds the header's lines, and returns the line after them. That is empty if there is
  /// none.
  Line read(TextLines& lines, bool (*is_header)(const Line&)) {
    Line line;
    bool more = lines.next(line);
    while (more && !is_header(line)) more = lines.next(line);
    for (; more && is_header(line); more = lines.next(line)) add(line);
    return more ? line : Line{};
  }

  std::optional<std::string> text(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional{found->second.text};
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

/// Calls `use(line_number, cell, read)` for each cell from `line` to the end of the file. `read()` gives its
/// number.
template <class Use>
void for_each_grid_cell(TextLines& lines, Line line, Use use) {
  // These formats separate cells by spaces, so a comma is a decimal mark, unless a spreadsheet has changed
  // the separator.
  const char separator = find_separator(line.text);
  NumberReader numbers{lines, separator};
  do {
    const Cells cells = split_cells(line.text, separator == '\t' ? ' ' : separator);
    for (std::size_t i = 0; i < cells.size(); ++i)
      use(line.number, cells[i], [&] { return numbers.read(line, i, cells[i]); });
  } while (lines.next(line));
  numbers.finish();
}

bool is_grass_key(std::string_view key) {
  constexpr std::string_view keys[] = {"north", "south", "east",       "west",  "rows", "cols",
                                       "null",  "type",  "multiplier", "proj",  "zone", "version",
                                       "order", "top",   "bottom",     "levels"};
  return std::ranges::count(keys, key) != 0;
}

bool is_esri_key(std::string_view key) {
  constexpr std::string_view keys[] = {"ncols",     "nrows",        "xllcorner", "yllcorner",
                                       "xllcenter", "yllcenter",    "cellsize",  "dx",
                                       "dy",        "nodata_value", "nodata",    "byteorder"};
  return std::ranges::count(keys, key) != 0;
}

}  // namespace

bool is_esri_grid(const TextLines& lines) {
  const Line* columns = find_key(lines, "ncols");
  const Line* rows = find_key(lines, "nrows");
  if (columns != nullptr && rows != nullptr) return true;
  // One key alone is a header that lacks the other, unless it is a table's title, such as "nrows: 3".
  const Line* lone = columns != nullptr ? columns : rows;
  return lone != nullptr && lone->text.find_first_of(":=") == std::string::npos;
}

void scan_esri_grid(TextLines& lines, MapRows& rows) {
  GridHeader header{lines};
  const Line first = header.read(lines, [](const Line& line) { return is_esri_key(header_key(line)); });
  const std::int64_t width = header.side("ncols");
  rows.begin(width, header.side("nrows"), 1);
  const double no_data = header.number_or("nodata_value", header.number_or("nodata", -9999));
  for_each_grid_cell(lines, first, [&](int64 line, std::string_view /*cell*/, const auto& read) {
    const double value = read();
    rows.add_gis_cell(is_no_data(value, no_data) ? NAN : value, line);
  });
}

bool is_grass_grid(const TextLines& lines) {
  return opens_with_key(lines, "rows") && opens_with_key(lines, "cols") && opens_with_key(lines, "north");
}

void scan_grass_grid(TextLines& lines, MapRows& rows) {
  GridHeader header{lines};
  // The colon tells the key "null" from a first cell that is null.
  const Line first = header.read(lines, [](const Line& line) {
    return line.text.find(':') != std::string::npos && is_grass_key(header_key(line));
  });
  if (header.text("levels")) lines.file().refuse("is a GRASS volume, and a map has two dimensions");
  const std::int64_t width = header.side("cols");
  rows.begin(width, header.side("rows"), 1);
  const std::string null = header.text("null").value_or("*");
  const double no_data = parse_number(null).value_or(NAN);
  const double multiplier = header.number_or("multiplier", 1);
  if (!std::isfinite(multiplier)) lines.file().refuse("its multiplier must be finite");
  for_each_grid_cell(lines, first, [&](int64 line, std::string_view cell, const auto& read) {
    const double value = cell == "*" || cell == null ? NAN : read();
    rows.add_gis_cell(is_no_data(value, no_data) ? NAN : value * multiplier, line);
  });
}

bool is_surfer_grid(const TextLines& lines) { return opens_with_key(lines, "dsaa"); }

void scan_surfer_grid(TextLines& lines, MapRows& rows) {
  constexpr std::size_t header_numbers = 8;  // the size, then the ranges of x, y and the values
  constexpr double blank = 1.7014e38;
  Line first;
  while (lines.next(first) && header_key(first) != "dsaa") continue;
  first.text = trim(first.text).substr(4);
  if (trim(first.text).find_first_not_of(",;") == std::string::npos) lines.next(first);
  std::vector<double> header;
  std::vector<double> cells;
  for_each_grid_cell(lines, first, [&](int64 /*line*/, std::string_view /*cell*/, const auto& read) {
    (header.size() < header_numbers ? header : cells).push_back(read());
  });
  const auto is_side = [](double side) { return side == std::floor(side) && std::abs(side) <= INT32_MAX; };
  if (header.size() < header_numbers || !is_side(header[0]) || !is_side(header[1]))
    lines.file().refuse("is a Surfer grid whose header is damaged or cut off");
  const auto width = static_cast<int64>(header[0]);
  const auto height = static_cast<int64>(header[1]);
  rows.begin(width, height, 1);
  if (std::ssize(cells) != width * height) {
    lines.file().refuse(fmt::format("is a Surfer grid that holds {} cells, and not the {} x {} of its header",
                                    cells.size(), width, height));
  }
  // Surfer stores the southern row first, and other GIS rasters the northern one.
  for (int64 y = height - 1; y >= 0; --y) {
    for (const double value : std::span{cells}.subspan(y * width, width))
      rows.add_gis_cell(value >= blank ? NAN : value);
  }
}

bool is_moving_ai_map(const TextLines& lines) {
  const Line* start = find_key(lines, "map");
  return opens_with_key(lines, "height") && opens_with_key(lines, "width") && start != nullptr &&
         start->text.find_first_of(":=") == std::string::npos;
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
