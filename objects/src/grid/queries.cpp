// A grid's queries, at positions and for every cell.
#include <fmt/core.h>

#include <stigmo/kernels/detail/query_kernels.hpp>
#include <stigmo/objects/pheromone_grid.hpp>
#include <tuple>

#include "grid/arguments.hpp"

namespace stigmo {
namespace detail {
namespace {

constexpr int32 most_window_radius = 1024;

/// Answers go through a block of this many, so that a map of a huge grid takes no second grid's memory.
constexpr int64 most_answers_at_once = 4 << 20;

/// A kernel with the arguments that follow its questions and answers.
template <class Answer, class... Extra>
struct Query {
  std::shared_ptr<Field> field;
  const Kernel<void(int64, const Questions&, Answer*, Extra...)>& kernel;
  std::tuple<Extra...> extra;

  Future<std::vector<Answer>> at(Items<Position> positions) const {
    check_position_count(positions.size());
    std::vector<Cell> cells(positions.size());
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = locate(field->shape(), positions[i], i);
    const int64 count = std::ssize(cells);
    const uint64 bytes = cells.size() * sizeof(Cell);
    const Block list{field->executor(), bytes, "a query of " + field->name()};
    return field->executor().submit({{reads(field)}, bytes}, [*this, list, count, room = room_for(count),
                                                              cells = std::move(cells)](Device& device) {
      device.write(list.as<Cell>(), cells.data(), count);
      return answer(device, list.as<Cell>(), count, room);
    });
  }

  Future<Raster<Answer>> everywhere() const {
    const FieldShape shape = field->shape();
    const uint64 bytes = min(shape.cell_count(), most_answers_at_once) * sizeof(Answer);
    return field->executor().submit(
        {{reads(field)}, bytes}, [*this, shape, room = room_for(shape.cell_count())](Device& device) {
          return Raster<Answer>{shape.width, shape.height, answer(device, nullptr, shape.cell_count(), room)};
        });
  }

  Block room_for(int64 count) const {
    return {field->executor(), min(count, most_answers_at_once) * sizeof(Answer),
            "a query of " + field->name()};
  }

  std::vector<Answer> answer(Device& device, const Cell* cells, int64 count, const Block& room) const {
    std::vector<Answer> answers(count);
    for (int64 first = 0; first < count; first += most_answers_at_once) {
      const int64 part = min(count - first, most_answers_at_once);
      const Questions questions{field->view(), cells, first};
      std::apply(
          [&](const Extra&... rest) { device.launch(kernel, {part}, questions, room.as<Answer>(), rest...); },
          extra);
      device.read(answers.data() + first, room.as<Answer>(), part);
    }
    return answers;
  }
};

Slope slope_of(float sign, Ties ties) { return {sign, ties.seed.has_value(), ties.seed.value_or(0)}; }

Query<float, Slope> steepest_heading_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  if (field->shape().neighbors == 0) {
    throw InputError{"a graph has no headings: ask for uphill_cell or downhill_cell instead"};
  }
  return {std::move(field), ask_steepest_heading_kernel, slope_of(sign, ties)};
}

Query<Cell, Slope> steepest_cell_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  return {std::move(field), ask_steepest_cell_kernel, slope_of(sign, ties)};
}

void require_squares(const Field& field, const char* query) {
  if (!field.shape().is_square())
    throw InputError{fmt::format("{} needs square cells, which {} lacks", query, field.name())};
}

Query<Gradient> gradient_query(std::shared_ptr<Field> field) {
  require_squares(*field, "a gradient");
  return {std::move(field), ask_gradient_kernel};
}

Query<float, int32> window_query(std::shared_ptr<Field> field,
                                 const Kernel<decltype(ask_window_mean)>& kernel, int32 radius) {
  require_squares(*field, "a window");
  if (radius < 0 || radius > most_window_radius) {
    throw InputError{fmt::format("a window's radius is from 0 to {}, not {}", most_window_radius, radius)};
  }
  return {std::move(field), kernel, radius};
}

}  // namespace
}  // namespace detail

Future<std::vector<float>> PheromoneGrid::get(Items<Position> positions) const {
  return detail::Query<float>{field_.lock(), detail::ask_value_kernel}.at(positions);
}

Future<std::vector<float>> PheromoneGrid::uphill(Items<Position> positions, Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), 1, ties).at(positions);
}

Future<std::vector<float>> PheromoneGrid::downhill(Items<Position> positions, Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), -1, ties).at(positions);
}

Future<Raster<float>> PheromoneGrid::uphill_map(Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), 1, ties).everywhere();
}

Future<Raster<float>> PheromoneGrid::downhill_map(Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), -1, ties).everywhere();
}

Future<std::vector<Cell>> PheromoneGrid::uphill_cell(Items<Position> positions, Ties ties) const {
  return detail::steepest_cell_query(field_.lock(), 1, ties).at(positions);
}

Future<std::vector<Cell>> PheromoneGrid::downhill_cell(Items<Position> positions, Ties ties) const {
  return detail::steepest_cell_query(field_.lock(), -1, ties).at(positions);
}

Future<std::vector<Gradient>> PheromoneGrid::gradient(Items<Position> positions) const {
  return detail::gradient_query(field_.lock()).at(positions);
}

Future<Raster<Gradient>> PheromoneGrid::gradient_map() const {
  return detail::gradient_query(field_.lock()).everywhere();
}

Future<std::vector<float>> PheromoneGrid::window_mean(Items<Position> positions, int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_window_mean_kernel, radius).at(positions);
}

Future<Raster<float>> PheromoneGrid::window_mean_map(int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_window_mean_kernel, radius).everywhere();
}

Future<std::vector<float>> PheromoneGrid::circular_mean(Items<Position> positions, int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_circular_mean_kernel, radius).at(positions);
}

Future<Raster<float>> PheromoneGrid::circular_mean_map(int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_circular_mean_kernel, radius).everywhere();
}

}  // namespace stigmo
