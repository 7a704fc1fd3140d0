#include "plan/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/field/field_kernels.hpp>

namespace stigmo::detail {

SourcePart::SourcePart(std::vector<CellRun> runs, float source_value, bool holds_value)
    : value{source_value}, holds{holds_value} {
  // Adding a float32 again and again stalls before 2^26 times it, which keeps a cell within the limit.
  const float limit = holds ? value_limit : value_limit * 0x1p-26F;
  if (!(abs(value) <= limit))
    throw InputError{fmt::format("a source's value must be within ±{:g}, not {}", limit, value)};

  std::ranges::sort(runs, {}, [](CellRun run) { return std::pair{run.y, run.x}; });
  std::vector<CellRun> merged;
  for (const CellRun run : runs) {
    if (merged.empty() || merged.back().y != run.y || merged.back().end < run.x) merged.push_back(run);
    merged.back().end = max(merged.back().end, run.end);
  }
  runs_ = std::make_shared<const std::vector<CellRun>>(std::move(merged));
}

template <class Visit>
void SourcePart::for_each_listed_run(const Visit& visit) const {
  for (const CellRun run : *runs_) {
    if (rows_.contain(run.y, height_)) visit(run);
  }
}

void SourcePart::allocate(const Field& field, Rows rows) {
  rows_ = rows;
  height_ = field.shape().height;
  count = 0;
  for_each_listed_run([&](CellRun run) { count += run.end - run.x; });
  cells = {field.executor(), count * sizeof(Cell), "a source of " + field.name()};
}

void SourcePart::upload(Device& device) const {
  std::vector<Cell> piece;
  int64 written = 0;
  for_each_listed_run([&](CellRun run) {
    for (int32 x = run.x; x < run.end; ++x) piece.push_back({x, run.y});
    if (piece.size() < 1 << 18 && written + std::ssize(piece) < count) return;
    device.write(cells.as<Cell>() + written, piece.data(), std::ssize(piece));
    device.synchronize(Stream::compute);
    written += std::ssize(piece);
    piece.clear();
  });
}

}  // namespace stigmo::detail
