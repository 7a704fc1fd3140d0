#include "dlpack.hpp"

namespace stigmo::python {
namespace {

using GridType = nb::class_<Grid>;
using Points = Items<Position>;
using MaybePositions = std::optional<ArrayLike>;

/// Rows of (x, y). The span from `points()` is valid for as long as this object lives.
struct Positions {
  explicit Positions(nb::handle given) : array{packed<double>(given, "positions", {{-1, 2}})} {}
  std::span<const Position> points() const { return items_of<Position>(array); }
  Packed<double> array;
};

/// Queues `write(points, values)`. A single value applies to all points.
void write_at(const Grid& grid, Future<void> (PheromoneGrid::*write)(Points, Items<float>) const,
              const ArrayLike& where, const ArrayLike& values, const char* name) {
  const Positions positions{where};
  const auto array = packed<float>(values, name);
  if (array.ndim() > 1) throw InputError{name + std::string{" must be a number, or one for each position"}};
  const std::vector<float> repeated(array.ndim() == 0 ? positions.points().size() : 0,
                                    array.size() ? *array.data() : 0);
  queue_on(grid.engine(), [&] {
    (grid.*write)(positions.points(), array.ndim() == 0 ? std::span{repeated} : items_of<float>(array));
  });
}

/// A query's answers at some positions.
template <class T, class Item, class... Extra>
Numpy<T> query(const Grid& grid, Future<std::vector<Item>> (PheromoneGrid::*at)(Points, Extra...) const,
               const ArrayLike& where, Extra... extra) {
  const Positions positions{where};
  return numpy_of<T>(ask_of(grid.engine(), [&] { return (grid.*at)(positions.points(), extra...); }));
}

/// A query's answers at the given positions or, without positions, at every cell.
template <auto at, auto everywhere, class... Extra>
Numpy<float> query_or_map(const Grid& grid, const MaybePositions& where, Extra... extra) {
  if (where) return query<float>(grid, at, *where, extra...);
  return numpy_of<float>(ask_of(grid.engine(), [&] { return (grid.*everywhere)(extra...); }));
}

template <auto at, auto everywhere>
Numpy<float> slope(const Grid& grid, const MaybePositions& where, std::optional<uint64> seed) {
  return query_or_map<at, everywhere>(grid, where, Ties{seed});
}

template <auto at>
Numpy<int32> slope_cell(const Grid& grid, const ArrayLike& where, std::optional<uint64> seed) {
  return query<int32>(grid, at, where, Ties{seed});
}

Rectangle area_in(const Grid& grid, const std::optional<Area>& area) {
  return area ? rectangle_of(*area) : Rectangle{0, 0, grid.width(), grid.height()};
}

Numpy<float> download(const Grid& grid, const std::optional<Area>& area) {
  return numpy_of<float>(ask_of(grid.engine(), [&] { return grid.download(area_in(grid, area)); }));
}

void upload(const Grid& grid, const ArrayLike& values, const std::optional<Area>& where) {
  const Rectangle area = area_in(grid, where);
  if (const auto on_gpu =
          grid.is_split() ? std::nullopt : import_floats(*grid.session, grid.engine(), values)) {
    without_gil([&] { grid.upload(on_gpu->view(), area); });
    return;
  }
  const auto array = packed<float>(values, "values", {{area.height, area.width}});
  queue_on(grid.engine(), [&] { grid.upload(items_of<float>(array), area); });
}

void bind_writing(GridType& type) {
  type.def(
      "set_rates",
      [](const Grid& self, float diffusion, float evaporation) {
        queue_on(self.engine(), [&] { self.set_rates(diffusion, evaporation); });
      },
      "diffusion"_a, "evaporation"_a);
  type.def(
      "set_walls",
      [](const Grid& self, const std::optional<ArrayLike>& walls) {
        const Walls cells = walls_of(walls);
        queue_on(self.engine(), [&] { self.set_walls(cells); });
      },
      "walls"_a.none(), "Replaces the walls. None removes them.");
  type.def(
      "fill", [](const Grid& self, float value) { queue_on(self.engine(), [&] { self.fill(value); }); },
      "value"_a);
  type.def("upload", upload, "values"_a, "area"_a = nb::none(),
           "Sets every cell, or those of (x, y, width, height), from an array of shape (height, width).");
  type.def(
      "set",
      [](const Grid& self, const ArrayLike& positions, const ArrayLike& values) {
        write_at(self, &PheromoneGrid::set, positions, values, "values");
      },
      "positions"_a, "values"_a, "Where positions share a cell, the last one wins.");
  type.def(
      "deposit",
      [](const Grid& self, const ArrayLike& positions, const ArrayLike& amounts) {
        write_at(self, &PheromoneGrid::deposit, positions, amounts, "amounts");
      },
      "positions"_a, "amounts"_a,
      "Adds one amount, or one each, at rows of (x, y). Their order does not matter.");
}

void bind_reading(GridType& type) {
  type.def("download", download, "area"_a = nb::none(),
           "A copy of every cell, or of those of (x, y, width, height), with the shape (height, width).");
  type.def(
      "get",
      [](const Grid& self, const ArrayLike& where) { return query<float>(self, &PheromoneGrid::get, where); },
      "positions"_a);
  type.def("summary",
           [](const Grid& self) { return to_python(ask_of(self.engine(), [&] { return self.summary(); })); });
  type.def(
      "__array__",
      [](const Grid& self, nb::handle /*dtype, to which NumPy converts*/, std::optional<bool> copy) {
        if (copy == false) throw InputError{"a grid cannot become a NumPy array without a copy"};
        return download(self, {});
      },
      "dtype"_a = nb::none(), "copy"_a = nb::none());
  type.def("__dlpack_device__", [](const Grid& self) { return dlpack_device_of(self); });
  type.def(
      "__dlpack__", export_field, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
      "dl_device"_a = nb::none(), "copy"_a = nb::none(),
      "A snapshot on the grid's device. With copy=False, the cells themselves, for reading until the next "
      "step, `free_all` or `stop`.");
  type.def("_repr_png_", [](const Grid& self) {
    const Raster<float> values = ask_of(self.engine(), [&] { return self.download(); });
    const auto write = [&](const Path& path) { without_gil([&] { write_png(path, values); }); };
    return nb::bytes{support("written_by")(nb::cpp_function(write))};
  });
}

void bind_queries(GridType& type) {
  using G = PheromoneGrid;
  type.def("uphill", slope<&G::uphill, &G::uphill_map>, "positions"_a = nb::none(), nb::kw_only(),
           "seed"_a = nb::none(),
           "The heading of the largest open neighbor, or NO_HEADING. A seed breaks ties at random.");
  type.def("downhill", slope<&G::downhill, &G::downhill_map>, "positions"_a = nb::none(), nb::kw_only(),
           "seed"_a = nb::none());
  type.def("uphill_cell", slope_cell<&G::uphill_cell>, "positions"_a, nb::kw_only(), "seed"_a = nb::none(),
           "That neighbor's (x, y), or the position's own cell if none is open.");
  type.def("downhill_cell", slope_cell<&G::downhill_cell>, "positions"_a, nb::kw_only(),
           "seed"_a = nb::none());
  type.def("gradient", query_or_map<&G::gradient, &G::gradient_map>, "positions"_a = nb::none(),
           "Sobel's, with a last axis of (x, y).");
  type.def("window_mean", query_or_map<&G::window_mean, &G::window_mean_map, int32>,
           "positions"_a = nb::none(), nb::kw_only(), "radius"_a,
           "The mean of the open cells within `radius` along both axes.");
  type.def("circular_mean", query_or_map<&G::circular_mean, &G::circular_mean_map, int32>,
           "positions"_a = nb::none(), nb::kw_only(), "radius"_a,
           "The same for a field of headings, or NO_HEADING where they cancel.");
}

void make_grid(Grid* self, const SharedSession& session, int64 width, int64 height, float diffusion,
               float evaporation, const EdgesName& edges, int32 neighbors,
               const std::optional<ArrayLike>& walls, const std::optional<NeighborTable>& table,
               const std::string& name, std::optional<std::size_t> engine, bool split) {
  const GridOptions options{.width = width,
                            .height = height,
                            .diffusion = diffusion,
                            .evaporation = evaporation,
                            .edges = edges_of(edges),
                            .neighbors = neighbors,
                            .table = table_of(walls, table, edges_of(edges)),
                            .name = name,
                            .placement = session->placement(engine),
                            .split = split};
  new (self) Grid{{without_gil([&] { return PheromoneGrid{session->registry, options}; }), session}};
}

}  // namespace

void bind_grid(nb::module_& module) {
  module.attr("NO_HEADING") = no_heading;
  GridType type{
      module, "PheromoneGrid",
      "A field of float32 that diffuses and evaporates. Writes are queued, and reads wait. Positions "
      "are rows of (x, y); a query without them answers for every cell."};
  type.def("__init__", make_grid, "registry"_a, "width"_a = 0, "height"_a = 0, nb::kw_only(),
           "diffusion"_a = 0.0, "evaporation"_a = 0.0, "edges"_a = "torus", "neighbors"_a = 8,
           "walls"_a = nb::none(), "table"_a = nb::none(), "name"_a = "", "engine"_a = nb::none(),
           "split"_a = false, "Starts at 0. Walls or a table give the size themselves.")

      .def("__repr__", [](const Grid& self) {
        return nb::str{"<stigmo.PheromoneGrid #{} on {}>"}.format(self.id(), self.engine().name());
      });
  bind_common(type);
  bind_writing(type);
  bind_reading(type);
  bind_queries(type);
}

}  // namespace stigmo::python
