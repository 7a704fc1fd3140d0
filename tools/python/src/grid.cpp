#include "dlpack.hpp"
#include "positions.hpp"

namespace stigmo::python {
namespace {

using GridType = nb::class_<Grid>;

Pending download(const Grid& grid, const std::optional<Area>& area) {
  return queued(
      grid.session, grid,
      [&] {
        if (!area) return grid.download();
        return grid.depth() == 0 ? grid.download(rectangle_of(*area)) : Volume{grid}.download(box_of(*area));
      },
      [](Raster<float> cells) { return numpy_of<float>(std::move(cells)); });
}

void upload(const Grid& grid, const ArrayLike& values, const std::optional<Area>& where) {
  if (grid.depth() != 0) {
    const Box box = where ? box_of(*where) : Box{0, 0, 0, grid.width(), grid.height(), grid.depth()};
    const auto array = packed<float>(values, "values", {{box.depth, box.height, box.width}});
    queue_on(grid, [&] {
      where ? Volume{grid}.upload(items_of<float>(array), box) : grid.upload(items_of<float>(array));
    });
    return;
  }
  const Rectangle area = where ? rectangle_of(*where) : Rectangle{0, 0, grid.width(), grid.height()};
  if (const auto on_gpu =
          grid.is_split() ? std::nullopt : import_floats(*grid.session, grid.engine(), values)) {
    without_gil([&] { grid.upload(on_gpu->view(), area); });
    return;
  }
  const auto array = packed<float>(values, "values", {{area.height, area.width}});
  queue_on(grid, [&] { grid.upload(items_of<float>(array), area); });
}

void bind_writing(GridType& type) {
  type.def(
      "set_rates",
      [](const Grid& self, float diffusion, float evaporation) {
        queue_on(self, [&] { self.set_rates(diffusion, evaporation); });
      },
      "diffusion"_a, "evaporation"_a);
  type.def(
      "set_walls",
      [](const Grid& self, const std::optional<ArrayLike>& walls) {
        const Walls cells = walls_of(walls, self.depth());
        queue_on(self, [&] { self.set_walls(cells); });
      },
      "walls"_a.none(), "Replaces the walls. None removes them.");
  type.def(
      "fill", [](const Grid& self, float value) { queue_on(self, [&] { self.fill(value); }); }, "value"_a);
  type.def("upload", upload, "values"_a, "area"_a = nb::none(),
           "Sets every cell, or those of (x, y, width, height), from an array of shape (height, width).");
}

template <class Self>
void bind_reading(nb::class_<Self>& type) {
  type.def(
      "download",
      [](const Self& self, const std::optional<Area>& area) {
        return deliver<Numpy<float>>(self, download(self, area));
      },
      "area"_a = nb::none(),
      "A copy of every cell, or of those of (x, y, width, height), with the shape (height, width).");
  type.def("summary", [](const Self& self) { return summary_of(self, self.session, self); });
}

void bind_conversions(GridType& type) {
  type.def(
      "__array__",
      [](const Grid& self, nb::handle /*dtype, to which NumPy converts*/, std::optional<bool> copy) {
        if (copy == false) throw InputError{"a grid cannot become a NumPy array without a copy"};
        return deliver<Numpy<float>>(self, download(self, {}));
      },
      "dtype"_a = nb::none(), "copy"_a = nb::none());
  type.def("__dlpack_device__", [](const Grid& self) { return dlpack_device_of(self); });
  type.def(
      "__dlpack__", export_field, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
      "dl_device"_a = nb::none(), "copy"_a = nb::none(),
      "A snapshot on the grid's device. With copy=False, the cells themselves, for reading until the next "
      "step, `free_all` or `stop`.");
  type.def("_repr_png_", [](const Grid& self) {
    const Raster<float> values = ask_of(self, [&] { return self.download(); });
    const auto write = [&](const Path& path) { without_gil([&] { write_png(path, values); }); };
    return nb::bytes{support("written_by")(nb::cpp_function(write))};
  });
}

void make_grid(Grid* self, const SharedSession& session, int64 width, int64 height, float diffusion,
               float evaporation, const EdgesName& edges, int32 neighbors,
               const std::optional<ArrayLike>& walls, const std::optional<NeighborTable>& table,
               const std::string& name, std::optional<std::size_t> engine, bool split, int64 depth) {
  const GridOptions options{.width = width,
                            .height = height,
                            .diffusion = diffusion,
                            .evaporation = evaporation,
                            .edges = edges_of(edges),
                            .neighbors = neighbors,
                            .table = table_of(walls, table, edges_of(edges), depth),
                            .name = name,
                            .placement = session->placement(engine),
                            .split = split,
                            .depth = depth};
  new (self) Grid{{without_gil([&] { return PheromoneGrid{session->registry, options}; }), session}};
}

}  // namespace

void bind_grid(nb::module_& module) {
  module.attr("NO_HEADING") = no_heading;
  GridType type{
      module, "PheromoneGrid",
      "A field of float32 that diffuses and evaporates. Writes are queued, and reads wait. Positions "
      "are rows of (x, y); a query without them answers for every cell. With a depth it is a volume: arrays "
      "have the shape (depth, height, width), positions are rows of (x, y, z), and an area is (x, y, z, "
      "width, height, depth)."};
  type.def("__init__", make_grid, "registry"_a, "width"_a = 0, "height"_a = 0, nb::kw_only(),
           "diffusion"_a = 0.0, "evaporation"_a = 0.0, "edges"_a = "torus", "neighbors"_a = 8,
           "walls"_a = nb::none(), "table"_a = nb::none(), "name"_a = "", "engine"_a = nb::none(),
           "split"_a = false, "depth"_a = 0, "Starts at 0. Walls or a table give the size themselves.")

      .def("__repr__", [](const Grid& self) {
        return nb::str{"<stigmo.PheromoneGrid #{} on {}>"}.format(self.id(), self.engine().name());
      });
  bind_common(type);
  bind_writing(type);
  bind_conversions(type);
  auto nowait = bind_nowait(module, type, "NowaitGrid");
  bind_reading(type);
  bind_reading(nowait);
  bind_positions(type, nowait);
}

}  // namespace stigmo::python
