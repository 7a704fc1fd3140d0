// A grid's queries, at positions and for every cell.
#include <fmt/format.h>

#include <stigmo/engine/detail/host.hpp>
#include <stigmo/kernels/detail/field/query_kernels.hpp>
#include <stigmo/objects/pheromone_grid.hpp>
#include <tuple>

#include "field/arguments.hpp"

namespace stigmo {
namespace detail {
namespace {

constexpr int32 max_window_radius = 1024;

/// Answers pass through a buffer of this many, so that a map of a huge grid does not double its memory.
constexpr int64 max_answers_at_once = 4 << 20;

/// A kernel with the arguments that follow its questions and answers.
template <class Answer, class... Extra>
struct Query {
  std::shared_ptr<Field> field;
  const Kernel<void(int64, const Questions&, Answer*, Extra...)>& kernel;
  int32 reach;  ///< in rows
  std::tuple<Extra...> extra;

  Future<std::vector<Answer>> at(Items<Position> positions) const {
    check_position_count(positions.size());
    const auto cells = std::make_shared<std::vector<Cell>>(positions.size());
    for (std::size_t i = 0; i < cells->size(); ++i) (*cells)[i] = locate(field->shape(), positions[i], i);
    const int64 count = std::ssize(*cells);
    const uint64 bytes = cells->size() * sizeof(Cell);
    return submit_on_parts(field, [&](const std::shared_ptr<Field>& strip) {
      const Allocation list{strip->executor(), bytes, "a query of " + strip->name()};
      return Job{{{reads(strip)}, bytes},
                 [*this, strip, cells, list, count, buffer = answer_buffer(*strip, count)](Device& device) {
                   device.write(list.as<Cell>(), cells->data(), count);
                   return from_owners(*strip, *cells,
                                      answer(device, *strip, list.as<Cell>(), 0, count, buffer));
                 }};
    });
  }

  Future<Raster<Answer>> everywhere() const {
    return submit_on_parts(field, [&](const std::shared_ptr<Field>& strip) {
      const FieldShape shape = strip->shape();
      const int64 first = int64{shape.width} * strip->own_rows().first;
      const int64 count = int64{shape.width} * strip->own_rows().count;
      const uint64 bytes = min(count, max_answers_at_once) * sizeof(Answer);
      return Job{{{reads(strip)}, bytes}, [=, *this, buffer = answer_buffer(*strip, count)](Device& device) {
                   return Raster<Answer>{
                       shape.width, shape.height,
                       strip->engine_rank.concatenate(answer(device, *strip, nullptr, first, count, buffer))};
                 }};
    });
  }

  static Allocation answer_buffer(const Field& strip, int64 count) {
    return {strip.executor(), min(count, max_answers_at_once) * sizeof(Answer), "a query of " + strip.name()};
  }

  std::vector<Answer> answer(Device& device, Field& strip, const Cell* cells, int64 first, int64 count,
                             const Allocation& buffer) const {
    strip.refresh(device, reach);
    auto answers = result_vector<Answer>(count);
    for (int64 done = 0; done < count; done += max_answers_at_once) {
      const int64 part = min(count - done, max_answers_at_once);
      const Questions questions{strip.view(), strip.own_rows(), cells, first + done};
      if (questions.rows.count == 0) break;
      std::apply(
          [&](const Extra&... rest) {
            device.launch(kernel, {part}, questions, buffer.as<Answer>(), rest...);
          },
          extra);
      device.read(answers.data() + done, buffer.as<Answer>(), part);
    }
    return answers;
  }

  /// Merges the strips' answers. Every strip has answered for all `cells`, but correctly only for its own.
  static std::vector<Answer> from_owners(const Field& strip, const std::vector<Cell>& cells,
                                         std::vector<Answer> answers) {
    if (strip.engine_rank.is_alone()) return answers;
    std::vector<Answer> own;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (strip.strips().owner_of(cells[i].y) == strip.engine_rank.index()) own.push_back(answers[i]);
    }
    const std::vector<std::vector<Answer>> lists = strip.engine_rank.gather(std::move(own));
    std::vector<std::size_t> taken(lists.size());
    for (std::size_t i = 0; !lists.empty() && i < cells.size(); ++i) {
      const int32 owner = strip.strips().owner_of(cells[i].y);
      answers[i] = lists[owner][taken[owner]++];
    }
    return answers;
  }
};

Slope slope_of(float sign, Ties ties) { return {sign, ties.seed.has_value(), ties.seed.value_or(0)}; }

Query<float, Slope> steepest_heading_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  if (field->shape().neighbors == 0) {
    throw InputError{"a graph has no headings: ask for uphill_cell or downhill_cell instead"};
  }
  return {std::move(field), ask_steepest_heading_kernel, 1, slope_of(sign, ties)};
}

Query<Cell, Slope> steepest_cell_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  return {std::move(field), ask_steepest_cell_kernel, 1, slope_of(sign, ties)};
}

void require_squares(const Field& field, const char* query) {
  if (!field.shape().is_square())
    throw InputError{fmt::format("{} needs square cells, which {} lacks", query, field.name())};
}

Query<Gradient> gradient_query(std::shared_ptr<Field> field) {
  require_squares(*field, "a gradient");
  return {std::move(field), ask_gradient_kernel, 1};
}

Query<float, int32> window_query(std::shared_ptr<Field> field,
                                 const Kernel<decltype(ask_window_mean)>& kernel, int32 radius) {
  require_squares(*field, "a window");
  if (radius < 0 || radius > max_window_radius) {
    throw InputError{fmt::format("a window's radius is from 0 to {}, not {}", max_window_radius, radius)};
  }
  return {std::move(field), kernel, radius, radius};
}

}  // namespace
}  // namespace detail

Future<std::vector<float>> PheromoneGrid::get(Items<Position> positions) const {
  return detail::Query<float>{field_.lock(), detail::ask_value_kernel, 0}.at(positions);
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
