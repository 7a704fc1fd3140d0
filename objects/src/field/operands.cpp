#include "field/operands.hpp"

#include <fmt/format.h>

#include <bit>

#include "field/arguments.hpp"

namespace stigmo::detail {
namespace {

/// Stores `encode(cell)` for a range of positions. Returns false if any of them is in no cell.
template <class Word, class Encode>
bool encode_cells(const FieldShape& shape, const Position* positions, int64 first, int64 end, Word* words,
                  Encode encode) {
  constexpr int64 block = 256;
  const Lattice lattice{.edges = shape.edges};
  const double width = shape.width;
  const double height = shape.height;
  for (int64 start = first; start < end; start += block) {
    const int64 stop = min(start + block, end);
    // This loop has no branch, so that it is vectorized. It is right for the positions that need no wrapping.
    int64 outside = 0;
    for (int64 i = start; i < stop; ++i) {
      const double x = positions[i].x;
      const double y = positions[i].y;
      const bool is_inside = (x >= 0) & (x < width) & (y >= 0) & (y < height);
      outside += is_inside ? 0 : 1;
      words[i] = encode(Cell{static_cast<int32>(is_inside ? x : 0), static_cast<int32>(is_inside ? y : 0)});
    }
    for (int64 i = start; outside != 0 && i < stop; ++i) {
      const Cell cell{cell_on_axis(positions[i].x, shape.width, lattice.wraps_x()),
                      cell_on_axis(positions[i].y, shape.height, lattice.wraps_y())};
      if ((cell.x | cell.y) < 0) return false;
      words[i] = encode(cell);
    }
  }
  return true;
}

template <class Word, class Encode>
Operand stage_cells(const Field& field, Items<Position> positions, TaskPlan& plan, Encode encode) {
  const uint64 bytes = positions.size() * sizeof(Word);
  const auto staging = std::make_shared<Staging>(field.executor(), bytes, "positions in " + field.name());
  plan.staged_bytes += bytes;
  std::atomic<bool> has_wrong{false};
  staging->fill(std::ssize(positions), [&](int64 first, int64 end) {
    run_natively([&] {
      if (!encode_cells(field.shape(), positions.data(), first, end, reinterpret_cast<Word*>(staging->data),
                        encode))
        has_wrong = true;
    });
  });
  if (has_wrong) {
    for (int64 i = 0; i < std::ssize(positions); ++i) check_position(field.shape(), positions[i], i);
  }
  return {staging};
}

}  // namespace

PositionOperand stage_positions(const Field& field, Items<Position> positions, TaskPlan& plan) {
  check_position_count(positions.size());
  const int64 count = std::ssize(positions);
  const auto bits_for = [](int32 length) { return 32 - std::countl_zero(static_cast<uint32>(length - 1)); };
  const int32 column_bits = bits_for(field.shape().width);
  if (column_bits + bits_for(field.shape().height) > 32) {
    const Operand cells = stage_cells<Cell>(field, positions, plan, [](Cell cell) { return cell; });
    return {cells,
            {cells.storage, sizeof(int32)},
            {.stride = sizeof(Cell), .count = count, .format = PositionFormat::integers}};
  }
  const auto pack = [column_bits](Cell cell) {
    return static_cast<uint32>(cell.y) << column_bits | static_cast<uint32>(cell.x);
  };
  return {stage_cells<uint32>(field, positions, plan, pack),
          {},
          {.count = count, .format = PositionFormat::packed_cells, .column_bits = column_bits}};
}

Operand stage_values(const Field& field, Items<float> values, TaskPlan& plan) {
  const auto staging =
      std::make_shared<Staging>(field.executor(), values.size_bytes(), "values for " + field.name());
  plan.staged_bytes += values.size_bytes();
  staging->fill(std::ssize(values), [&](int64 first, int64 end) {
    std::copy(values.data() + first, values.data() + end, reinterpret_cast<float*>(staging->data) + first);
  });
  return {staging};
}

float largest_magnitude(Items<float> values) {
  // Without their signs, floats are ordered as their bits are, and NaNs come last.
  uint32 largest = 0;
  run_natively([&] {
    uint32 bits = 0;
    for (const float value : values) bits = max(bits, bits_of(value) & 0x7FFFFFFF);
    largest = bits;
  });
  return float_of(largest);
}

Operand bind_view(const Field& field, const RawView& view, bool is_written, TaskPlan& plan) {
  auto storage = view.lock();
  if (&storage->executor() != &field.executor()) view.lock_on(field.executor());  // throws
  plan.uses.push_back({storage, is_written});
  return {std::move(storage), view.offset};
}

PositionOperand bind_positions(const Field& field, const PositionView& positions, TaskPlan& plan) {
  require_plane(field);
  require_whole(field, "pass positions from the host");
  const RawPositions& raw = raw_positions_of(positions);
  const int64 count = raw.x.extent.width;
  if (raw.y.extent.width != count) {
    throw InputError{
        fmt::format("positions cannot have {} values of x and {} of y", count, raw.y.extent.width)};
  }
  check_position_count(count);
  Operand x = bind_view(field, raw.x, false, plan);
  Operand y = bind_view(field, raw.y, false, plan);
  x.offset += raw.x_offset;
  y.offset += raw.y_offset;
  return {x, y, {.stride = raw.x.element_bytes, .count = count, .format = raw.format}};
}

Operand bind_answers(const Field& field, const RawView& answers, const PositionView& positions,
                     TaskPlan& plan) {
  const RawPositions& raw = raw_positions_of(positions);
  check_one_each(answers.extent.width, "places for answers", raw.x.extent.width);
  Operand bound = bind_view(field, answers, true, plan);
  for (const RawView* read : {&raw.x, &raw.y}) {
    // Addresses are compared, since two borrowed buffers may be the same memory. A grid holds no answers.
    const auto storage = read->lock();
    if (storage->moves) continue;
    const std::byte* first = storage->data + read->offset;
    if (!ranges_overlap(first, read->bytes().width, bound.as<void>(), answers.bytes().width)) continue;
    if (first == bound.as<std::byte>() && read->element_bytes == answers.element_bytes) continue;
    throw InputError{
        fmt::format("answers would overwrite other positions than their own in {}", bound.storage->name())};
  }
  return bound;
}

}  // namespace stigmo::detail
