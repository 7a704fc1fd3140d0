#include "io/point_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/log.hpp>

namespace stigmo::detail {
namespace {

constexpr std::size_t max_checked_numbers = 3 << 16;
constexpr int32 max_point_columns = 10;

template <class T>
int64 count_distinct(std::vector<T> items) {
  std::sort(items.begin(), items.end());
  return std::unique(items.begin(), items.end()) - items.begin();
}

}  // namespace

void PointListCheck::add(double number) {
  if (numbers_.size() < max_checked_numbers) numbers_.push_back(number);
}

void PointListCheck::finish(const InputFile& file, MapSize table, MapSize expected) const {
  const int32 stride = table.height == 1 ? 3 : table.width;
  if (stride < 3 || stride > max_point_columns || table.width % stride != 0) return;
  // Small maps of a few levels, such as walls, could match by chance.
  if (stride > 3 && table.height < 16) return;
  if ((expected.width != 0 || expected.height != 0) &&
      (expected.width == 0 || expected.width == table.width) &&
      (expected.height == 0 || expected.height == table.height))
    return;
  std::vector<double> xs;
  std::vector<double> ys;
  std::vector<std::pair<double, double>> points;
  for (std::size_t i = 0; i + 1 < numbers_.size(); i += stride) {
    xs.push_back(numbers_[i]);
    ys.push_back(numbers_[i + 1]);
    points.emplace_back(xs.back(), ys.back());
  }
  const int64 count = std::ssize(points);
  const int64 columns = count_distinct(std::move(xs));
  const int64 rows = count_distinct(std::move(ys));
  // Coordinates repeat, but their pairs never do. Where the pairs do not fill the grid, they must be so many
  // that about ten would have repeated by chance.
  if (2 * std::max(columns, rows) > count || count_distinct(std::move(points)) != count ||
      (columns * rows != count && count * count < 20 * columns * rows))
    return;
  const std::string arguments = fmt::format(
      "{}{}", separator_ == ' ' || separator_ == '\t' ? "" : fmt::format(", delimiter='{}'", separator_),
      first_line_ == 1 ? "" : fmt::format(", skiprows={}", first_line_ - 1));
  const std::string message = fmt::format(
      "seems to list x, y and a value for each cell, as NetLogo's file-write and XYZ files do. Make a grid "
      "of it, in Python with numpy.save('map.npy', pandas.DataFrame(numpy.loadtxt(FILE{}).reshape(-1, "
      "{})).pivot(index=1, columns=0, values=2).fillna(0)[::-1]), which puts the highest y on top. If it is "
      "a map of {} x {} cells, give the world's size",
      arguments, stride, table.width, table.height);
  if (table.height == 1 || count >= 9) file.refuse(message);
  log(LogLevel::warning, file.path().string() + ": " + message);
}

}  // namespace stigmo::detail
