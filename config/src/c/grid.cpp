// The C functions for grids.
#include <fmt/format.h>

#include <cstring>

#include "c/boundary.hpp"

namespace stigmo::c {
namespace {

static_assert(STIGMO_TORUS == static_cast<int>(Edges::torus) && STIGMO_BOX == static_cast<int>(Edges::box) &&
              STIGMO_WRAP_X == static_cast<int>(Edges::wrap_x) &&
              STIGMO_WRAP_Y == static_cast<int>(Edges::wrap_y));
static_assert(sizeof(Position) == 2 * sizeof(double) && sizeof(Gradient) == 2 * sizeof(float));

Edges edges_of(int32 edges) {
  if (edges >= STIGMO_TORUS && edges <= STIGMO_WRAP_Y) return static_cast<Edges>(edges);
  throw InputError{fmt::format(
      "`edges` is {}, but must be STIGMO_TORUS, STIGMO_BOX, STIGMO_WRAP_X or STIGMO_WRAP_Y", edges)};
}

/// Pairs of doubles are laid out as Positions are, so they need no copy.
std::span<const Position> positions_of(const double* pairs, int64 count) {
  return array_of(reinterpret_cast<const Position*>(pairs), count, "positions");
}

template <class T>
std::span<T> cells_of(const PheromoneGrid& grid, T* cells, int64 count, const char* name) {
  check_count(count, int64{grid.width()} * grid.height() * max(grid.depth(), 1), "cells");
  return array_of(cells, count, name);
}

Ties ties_of(const uint64* seed) { return seed != nullptr ? Ties{*seed} : Ties{}; }

/// Runs the body of a C function that fills `results` from `query(grid, positions)`.
template <class Query>
stigmo_status answer(const char* function, const stigmo_grid* grid, const double* positions, int64 count,
                     float* results, const char* results_name, const Query& query) {
  return guarded(function, [&] {
    const PheromoneGrid& checked_grid = object_of(grid);
    const auto checked_positions = positions_of(positions, count);
    check_array(results, count, results_name);
    const auto answers = query(checked_grid, checked_positions).get();
    if (count > 0) std::memcpy(results, answers.data(), std::span{answers}.size_bytes());
  });
}

}  // namespace
}  // namespace stigmo::c

namespace c = stigmo::c;

stigmo_status stigmo_grid_create(stigmo_registry* registry, int32_t width, int32_t height, float diffusion,
                                 float evaporation, int32_t edges, int32_t neighbors, stigmo_grid** grid) {
  return c::guarded(__func__, [&] {
    c::create_handle(grid, [&] {
      return stigmo::PheromoneGrid{c::object_of(registry),
                                   {.width = width,
                                    .height = height,
                                    .diffusion = diffusion,
                                    .evaporation = evaporation,
                                    .edges = c::edges_of(edges),
                                    .neighbors = neighbors}};
    });
  });
}

stigmo_status stigmo_grid_destroy(stigmo_grid* grid) {
  return c::guarded(__func__, [&] { c::destroy_handle(grid); });
}

stigmo_status stigmo_grid_size(const stigmo_grid* grid, int32_t* width, int32_t* height) {
  return c::guarded(__func__, [&] {
    c::required(width, "`width`") = c::object_of(grid).width();
    c::required(height, "`height`") = c::object_of(grid).height();
  });
}

stigmo_status stigmo_grid_run(stigmo_grid* grid, int64_t steps) {
  return c::guarded(__func__, [&] { c::object_of(grid).run(steps); });
}

stigmo_status stigmo_grid_set_rates(stigmo_grid* grid, float diffusion, float evaporation) {
  return c::guarded(__func__, [&] { c::object_of(grid).set_rates(diffusion, evaporation); });
}

stigmo_status stigmo_grid_set_walls(stigmo_grid* grid, const uint8_t* walls, int64_t cell_count) {
  return c::guarded(__func__, [&] {
    const stigmo::PheromoneGrid& target = c::object_of(grid);
    stigmo::Walls raster;
    if (cell_count != 0) {
      const auto cells = c::cells_of(target, walls, cell_count, "walls");
      raster = {target.width(), target.height(), {cells.begin(), cells.end()}};
    }
    target.set_walls(raster);
  });
}

stigmo_status stigmo_grid_upload(stigmo_grid* grid, const float* cells, int64_t cell_count) {
  return c::guarded(__func__, [&] {
    const stigmo::PheromoneGrid& target = c::object_of(grid);
    target.upload(c::cells_of(target, cells, cell_count, "cells"));
  });
}

stigmo_status stigmo_grid_download(const stigmo_grid* grid, float* cells, int64_t cell_count) {
  return c::guarded(__func__, [&] {
    const stigmo::PheromoneGrid& source = c::object_of(grid);
    const auto results = c::cells_of(source, cells, cell_count, "cells");
    std::ranges::copy(source.download().get().cells, results.begin());
  });
}

stigmo_status stigmo_grid_summary(const stigmo_grid* grid, double* sum, float* min, float* max,
                                  uint64_t* digest) {
  return c::guarded(__func__, [&] {
    const stigmo::FieldSummary summary = c::object_of(grid).summary().get();
    c::give(sum, summary.sum);
    c::give(min, summary.min);
    c::give(max, summary.max);
    c::give(digest, summary.digest);
  });
}

stigmo_status stigmo_grid_deposit(stigmo_grid* grid, const double* positions, int64_t count,
                                  const float* amounts) {
  return c::guarded(__func__, [&] {
    const stigmo::PheromoneGrid& target = c::object_of(grid);
    const auto places = c::positions_of(positions, count);
    target.deposit(places, c::array_of(amounts, count, "amounts"));
  });
}

stigmo_status stigmo_grid_set(stigmo_grid* grid, const double* positions, int64_t count,
                              const float* values) {
  return c::guarded(__func__, [&] {
    const stigmo::PheromoneGrid& target = c::object_of(grid);
    const auto places = c::positions_of(positions, count);
    target.set(places, c::array_of(values, count, "values"));
  });
}

stigmo_status stigmo_grid_get(const stigmo_grid* grid, const double* positions, int64_t count,
                              float* values) {
  return c::answer(__func__, grid, positions, count, values, "values",
                   [](const auto& source, auto places) { return source.get(places); });
}

stigmo_status stigmo_grid_uphill(const stigmo_grid* grid, const double* positions, int64_t count,
                                 const uint64_t* tie_seed, float* headings) {
  return c::answer(
      __func__, grid, positions, count, headings, "headings",
      [&](const auto& source, auto places) { return source.uphill(places, c::ties_of(tie_seed)); });
}

stigmo_status stigmo_grid_downhill(const stigmo_grid* grid, const double* positions, int64_t count,
                                   const uint64_t* tie_seed, float* headings) {
  return c::answer(
      __func__, grid, positions, count, headings, "headings",
      [&](const auto& source, auto places) { return source.downhill(places, c::ties_of(tie_seed)); });
}

stigmo_status stigmo_grid_gradient(const stigmo_grid* grid, const double* positions, int64_t count,
                                   float* gradients) {
  return c::answer(__func__, grid, positions, count, gradients, "gradients",
                   [](const auto& source, auto places) { return source.gradient(places); });
}

stigmo_status stigmo_grid_window_mean(const stigmo_grid* grid, const double* positions, int64_t count,
                                      int32_t radius, float* means) {
  return c::answer(__func__, grid, positions, count, means, "means",
                   [&](const auto& source, auto places) { return source.window_mean(places, radius); });
}
