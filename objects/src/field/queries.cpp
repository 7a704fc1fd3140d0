// A grid's queries, at positions and for every cell.
#include <fmt/format.h>

#include <stigmo/engine/detail/host.hpp>
#include <stigmo/kernels/detail/field/query_kernels.hpp>
#include <stigmo/objects/volume.hpp>
#include <tuple>

#include "field/arguments.hpp"
#include "field/concluded_task.hpp"
#include "field/verdict.hpp"

namespace stigmo {
namespace detail {
namespace {

constexpr int32 max_window_radius = 1024;
constexpr int32 max_cube_radius = 64;

/// Answers pass through a buffer of this many, so that a map of a huge grid does not double its memory.
constexpr int64 max_answers_at_once = 4 << 20;

/// As result_vector, but without first writing zeros.
template <class T>
std::vector<T> result_vector_of(const T* first, int64 count) {
  std::vector<T> values;
  values.reserve(count);
  prepare_pages(values.data(), count * sizeof(T));
  values.assign(first, first + count);
  return values;
}

/// Many scattered positions fetch each part of a large field several times. A GPU does better to go through
/// the list once for each band of rows that fits its L2 cache. That needs a list that is cheap to read again,
/// and that the answers do not overwrite. Call this inside the task.
int32 bands_for(const Field& field, const PositionOperand& positions, const Operand& answers,
                int64 answer_bytes) {
  constexpr int64 cells_in_band = 6 << 20;
  constexpr int64 max_bands = 8;
  constexpr int64 max_cells_per_position = 64;
  const int64 cells = field.shape().cell_count();
  const int64 count = positions.count();
  const int64 bands = divide_up(cells, cells_in_band);
  if (field.executor().info().kind != EngineKind::cuda || answers.storage->space != Space::device ||
      bands > min<int64>(max_bands, field.shape().height) || cells > max_cells_per_position * count)
    return 1;
  for (const Operand* axis : {&positions.x, &positions.y}) {
    if (axis->storage->space != Space::device ||
        ranges_overlap(axis->as<void>(), count * positions.layout.stride, answers.as<void>(),
                       count * answer_bytes))
      return 1;
  }
  return static_cast<int32>(bands);
}

/// A kernel with the arguments that follow its questions and answers.
template <class Answer, class... Extra>
struct Query {
  std::shared_ptr<Field> field;
  const Kernel<void(Index2, const Questions&, Answer*, Extra...)>& kernel;
  int32 reach;  ///< in rows, or in a volume in layers
  std::tuple<Extra...> extra;

  Future<std::vector<Answer>> at(Items<Position> positions) const {
    require_plane(*field);
    return at_places(positions);
  }
  Future<std::vector<Answer>> at(Items<Position3> positions) const {
    return at_places(places_of(field->shape(), positions));
  }

  /// The positions lie in the field's lattice.
  Future<std::vector<Answer>> at_places(Items<Position> positions) const {
    if (!field->engine_rank.is_alone()) return at_on_strips(positions);
    TaskPlan plan{{reads(field)}};
    const Staged staged = stage(*field, positions, plan);
    return submit_concluded(
        field->executor(), std::move(plan),
        [*this, staged](Device& device) { launch(device, *field, staged); },
        [staged] {
          const auto held = staged.answers->hold();
          return result_vector_of(staged.first_answer(), staged.positions.count());
        });
  }

  Future<void> at(const PositionView& positions, const View<Answer>& answers) const {
    TaskPlan plan{{reads(field)}};
    const PositionOperand from = bind_positions(*field, positions, plan);
    const Operand to = bind_answers(*field, raw_view_of(answers), positions, plan);
    const Allocation verdict{field->executor(), sizeof(Verdict), "a query of " + field->name()};
    const auto work = [*this, from, to, verdict](Device& device) {
      const int32 height = field->shape().height;
      const int32 bands = bands_for(*field, from, to, sizeof(Answer));
      const auto rows = static_cast<int32>(divide_up(height, bands));
      device.clear(verdict.as<void>(), sizeof(Verdict));
      launch(device, {field->view(), {height - rows, rows}, from.list(), 0, verdict.as<Verdict>()},
             {from.count(), bands}, to.as<Answer>());
      return verdict.as<Verdict>();
    };
    return submit_with_verdict(*field, std::move(plan), from, {}, work);
  }

  Future<Raster<Answer>> everywhere() const {
    return submit_on_parts(field, [&](const std::shared_ptr<Field>& strip) {
      const FieldShape shape = strip->shape();
      const uint64 bytes = min(shape.cell_count(), max_answers_at_once) * sizeof(Answer);
      const Allocation buffer{strip->executor(), bytes, "a query of " + strip->name()};
      return Job{{{reads(strip)}, bytes}, [=, *this](Device& device) {
                   return shape.raster_of(shape.height,
                                          strip->engine_rank.concatenate(own_cells(device, *strip, buffer)));
                 }};
    });
  }

  /// The host's positions, and room for their answers, in pinned memory.
  struct Staged {
    PositionOperand positions;
    std::shared_ptr<Staging> answers;

    Answer* first_answer() const { return reinterpret_cast<Answer*>(answers->data); }
  };

  static Staged stage(const Field& strip, Items<Position> positions, TaskPlan& plan) {
    const uint64 bytes = positions.size() * sizeof(Answer);
    plan.staged_bytes += bytes;
    return {stage_positions(strip, positions, plan),
            std::make_shared<Staging>(strip.executor(), bytes, "a query of " + strip.name())};
  }

  void launch(Device& device, const Questions& questions, Extent threads, Answer* answers) const {
    std::apply([&](const Extra&... rest) { device.launch(kernel, threads, questions, answers, rest...); },
               extra);
  }

  void launch(Device& device, const Field& strip, const Staged& staged) const {
    launch(device, {strip.view(), strip.own_rows(), staged.positions.list()}, {staged.positions.count()},
           staged.first_answer());
  }

  /// The strips exchange their answers inside their tasks, so those wait for the device.
  Future<std::vector<Answer>> at_on_strips(Items<Position> positions) const {
    return submit_on_parts_at_once(field, [&](const std::shared_ptr<Field>& strip) {
      TaskPlan plan{{reads(strip)}};
      const Staged staged = stage(*strip, positions, plan);
      // A wrong position has been refused by now, without a wait for the queue.
      if (strip == field) field->executor().wait_for_capacity(field.get());
      return Job{std::move(plan), [*this, strip, staged](Device& device) {
                   strip->refresh(device, reach);
                   launch(device, *strip, staged);
                   device.synchronize(Stream::compute);
                   return from_owners(*strip, staged);
                 }};
    });
  }

  /// Merges the strips' answers. Each strip has answered for the positions in its own rows.
  static std::vector<Answer> from_owners(const Field& strip, const Staged& staged) {
    const PositionList positions = staged.positions.list();
    const Lattice lattice = strip.view().lattice;
    const auto owner_of = [&](int64 i) {
      Cell cell;
      positions.locate(i, lattice, cell);
      return strip.strips().owner_of(cell.y);
    };
    std::vector<Answer> own;
    for (int64 i = 0; i < positions.count; ++i) {
      if (owner_of(i) == strip.engine_rank.index()) own.push_back(staged.first_answer()[i]);
    }
    const std::vector<std::vector<Answer>> lists = strip.engine_rank.gather(std::move(own));
    if (lists.empty()) return {};
    auto answers = result_vector<Answer>(positions.count);
    std::vector<std::size_t> taken(lists.size());
    for (int64 i = 0; i < positions.count; ++i) {
      const int32 owner = owner_of(i);
      answers[i] = lists[owner][taken[owner]++];
    }
    return answers;
  }

  std::vector<Answer> own_cells(Device& device, Field& strip, const Allocation& buffer) const {
    strip.refresh(device, reach);
    const int64 first = int64{strip.shape().width} * strip.own_rows().first;
    const int64 count = int64{strip.shape().width} * strip.own_rows().count;
    auto answers = result_vector<Answer>(count);
    for (int64 done = 0; done < count; done += max_answers_at_once) {
      const int64 part = min(count - done, max_answers_at_once);
      launch(device, {strip.view(), strip.own_rows(), {}, first + done}, {part}, buffer.as<Answer>());
      device.read(answers.data() + done, buffer.as<Answer>(), part);
    }
    return answers;
  }
};

Slope slope_of(float sign, Ties ties) { return {sign, ties.seed.has_value(), ties.seed.value_or(0)}; }

Query<float, Slope> steepest_heading_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  require_plane(*field);
  if (field->shape().neighbors == 0) {
    throw InputError{"a graph has no headings: ask for uphill_cell or downhill_cell instead"};
  }
  return {std::move(field), ask_steepest_heading_kernel, 1, slope_of(sign, ties)};
}

Query<Cell, Slope> steepest_cell_query(std::shared_ptr<Field> field, float sign, Ties ties) {
  return {std::move(field), ask_steepest_cell_kernel, 1, slope_of(sign, ties)};
}

void require_squares(const Field& field, const char* query) {
  require_plane(field);
  if (!field.shape().is_square())
    throw InputError{fmt::format("{} needs square cells, which {} lacks", query, field.name())};
}

Query<Gradient> gradient_query(std::shared_ptr<Field> field) {
  require_squares(*field, "a gradient");
  return {std::move(field), ask_gradient_kernel, 1};
}

int32 checked_radius(int32 radius, int32 most) {
  if (radius >= 0 && radius <= most) return radius;
  throw InputError{fmt::format("a window's radius is from 0 to {}, not {}", most, radius)};
}

Query<float, int32> window_query(std::shared_ptr<Field> field,
                                 const Kernel<decltype(ask_window_mean)>& kernel, int32 radius) {
  require_squares(*field, "a window");
  return {std::move(field), kernel, checked_radius(radius, max_window_radius), radius};
}

Query<Cell3, Layers, Slope> steepest_cell_3d_query(const std::shared_ptr<Field>& field, float sign,
                                                   Ties ties) {
  return {field, ask_steepest_cell_3d_kernel, 1, {field->shape().layers, slope_of(sign, ties)}};
}

Query<Gradient3, Layers> gradient_3d_query(const std::shared_ptr<Field>& field) {
  return {field, ask_gradient_3d_kernel, 1, field->shape().layers};
}

Query<float, Layers, int32> cube_query(const std::shared_ptr<Field>& field, int32 radius) {
  return {field,
          ask_window_mean_3d_kernel,
          checked_radius(radius, max_cube_radius),
          {field->shape().layers, radius}};
}

}  // namespace
}  // namespace detail

Future<std::vector<float>> PheromoneGrid::get(Items<Position> positions) const {
  return detail::Query<float>{field_.lock(), detail::ask_value_kernel, 0}.at(positions);
}

Future<void> PheromoneGrid::get_into(const PositionView& positions, const View<float>& values) const {
  return detail::Query<float>{field_.lock(), detail::ask_value_kernel, 0}.at(positions, values);
}

Future<std::vector<float>> PheromoneGrid::uphill(Items<Position> positions, Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), 1, ties).at(positions);
}

Future<void> PheromoneGrid::uphill_into(const PositionView& positions, const View<float>& headings,
                                        Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), 1, ties).at(positions, headings);
}

Future<std::vector<float>> PheromoneGrid::downhill(Items<Position> positions, Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), -1, ties).at(positions);
}

Future<void> PheromoneGrid::downhill_into(const PositionView& positions, const View<float>& headings,
                                          Ties ties) const {
  return detail::steepest_heading_query(field_.lock(), -1, ties).at(positions, headings);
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

Future<void> PheromoneGrid::uphill_cell_into(const PositionView& positions, const View<Cell>& cells,
                                             Ties ties) const {
  return detail::steepest_cell_query(field_.lock(), 1, ties).at(positions, cells);
}

Future<std::vector<Cell>> PheromoneGrid::downhill_cell(Items<Position> positions, Ties ties) const {
  return detail::steepest_cell_query(field_.lock(), -1, ties).at(positions);
}

Future<void> PheromoneGrid::downhill_cell_into(const PositionView& positions, const View<Cell>& cells,
                                               Ties ties) const {
  return detail::steepest_cell_query(field_.lock(), -1, ties).at(positions, cells);
}

Future<std::vector<Gradient>> PheromoneGrid::gradient(Items<Position> positions) const {
  return detail::gradient_query(field_.lock()).at(positions);
}

Future<void> PheromoneGrid::gradient_into(const PositionView& positions,
                                          const View<Gradient>& gradients) const {
  return detail::gradient_query(field_.lock()).at(positions, gradients);
}

Future<Raster<Gradient>> PheromoneGrid::gradient_map() const {
  return detail::gradient_query(field_.lock()).everywhere();
}

Future<std::vector<float>> PheromoneGrid::window_mean(Items<Position> positions, int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_window_mean_kernel, radius).at(positions);
}

Future<void> PheromoneGrid::window_mean_into(const PositionView& positions, const View<float>& means,
                                             int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_window_mean_kernel, radius).at(positions, means);
}

Future<Raster<float>> PheromoneGrid::window_mean_map(int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_window_mean_kernel, radius).everywhere();
}

Future<std::vector<float>> PheromoneGrid::circular_mean(Items<Position> positions, int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_circular_mean_kernel, radius).at(positions);
}

Future<void> PheromoneGrid::circular_mean_into(const PositionView& positions, const View<float>& means,
                                               int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_circular_mean_kernel, radius).at(positions, means);
}

Future<Raster<float>> PheromoneGrid::circular_mean_map(int32 radius) const {
  return detail::window_query(field_.lock(), detail::ask_circular_mean_kernel, radius).everywhere();
}

Future<std::vector<float>> Volume::get(Items<Position3> positions) const {
  return detail::Query<float>{field_.lock(), detail::ask_value_kernel, 0}.at(positions);
}

Future<std::vector<Cell3>> Volume::uphill_cell(Items<Position3> positions, Ties ties) const {
  return detail::steepest_cell_3d_query(field_.lock(), 1, ties).at(positions);
}

Future<std::vector<Cell3>> Volume::downhill_cell(Items<Position3> positions, Ties ties) const {
  return detail::steepest_cell_3d_query(field_.lock(), -1, ties).at(positions);
}

Future<std::vector<Gradient3>> Volume::gradient(Items<Position3> positions) const {
  return detail::gradient_3d_query(field_.lock()).at(positions);
}

Future<Raster<Gradient3>> Volume::gradient_map() const {
  return detail::gradient_3d_query(field_.lock()).everywhere();
}

Future<std::vector<float>> Volume::window_mean(Items<Position3> positions, int32 radius) const {
  return detail::cube_query(field_.lock(), radius).at(positions);
}

Future<Raster<float>> Volume::window_mean_map(int32 radius) const {
  return detail::cube_query(field_.lock(), radius).everywhere();
}

}  // namespace stigmo
