// Neighbor tables, and the files that hold maps.
#include "session.hpp"

namespace stigmo::python {
namespace {

template <class T, auto read>
Numpy<T> read_as(const Path& path, int32 width, int32 height) {
  return numpy_of<T>(without_gil([&] { return read(path, {width, height}); }));
}

void bind_table(nb::module_& module) {
  nb::class_<NeighborTable>(module, "NeighborTable", "Says which cells are neighbors. An immutable value.")
      .def_static(
          "walled",
          [](const ArrayLike& walls, const EdgesName& edges) {
            return NeighborTable::walled(walls_of(walls), edges_of(edges));
          },
          "walls"_a, "edges"_a = "torus", "Square cells, of which those that are not 0 are walls.")
      .def_static(
          "hexagonal",
          [](int64 width, int64 height, const EdgesName& edges) {
            return NeighborTable::hexagonal(width, height, edges_of(edges));
          },
          "width"_a, "height"_a, "edges"_a = "torus", "Hexagons, with odd rows half a cell to the right.")
      .def_static(
          "walled_hexagonal",
          [](const ArrayLike& walls, const EdgesName& edges) {
            return NeighborTable::walled_hexagonal(walls_of(walls), edges_of(edges));
          },
          "walls"_a, "edges"_a = "torus")
      .def_static(
          "graph",
          [](int64 node_count, const ArrayLike& links) {
            return NeighborTable::graph(node_count, items_of<Link>(packed<int32>(links, "links", {{-1, 2}})));
          },
          "node_count"_a, "links"_a, "A graph from rows of two nodes, with node i in cell (i, 0).")
      .def_static("adjacency", &NeighborTable::adjacency, "neighbors"_a,
                  "A graph with exactly these neighbors, in this order.")
      .def_prop_ro("width", &NeighborTable::width)
      .def_prop_ro("height", &NeighborTable::height);
}

}  // namespace

void bind_maps(nb::module_& module) {
  bind_table(module);
  module.def(
      "read_map", read_as<float, read_map>, "path"_a, nb::kw_only(), "width"_a = 0, "height"_a = 0,
      "Reads a table of text, an ESRI ASCII grid, a .npy, a PNG or a MovingAI map. A side that is given "
      "is checked, and settles whether a table's first row or column holds labels.");
  module.def("read_walls", read_as<bool, read_walls>, "path"_a, nb::kw_only(), "width"_a = 0, "height"_a = 0,
             "Reads the same formats as walls.");
  module.def(
      "read_edge_list",
      [](const Path& path) {
        EdgeList graph = without_gil([&] { return read_edge_list(path); });
        return std::pair{numpy_of<int64>(std::move(graph.ids)), numpy_of<int32>(std::move(graph.links))};
      },
      "path"_a, "Returns each node's ID in the file, and the links between nodes.");
  module.def(
      "write_png",
      [](const Path& path, const ArrayLike& values, const std::optional<ArrayLike>& walls) {
        const auto cells = raster_of<float>(values, "values");
        const Walls blocked = walls_of(walls);
        without_gil([&] { write_png(path, cells, blocked); });
      },
      "path"_a, "values"_a, "walls"_a = nb::none(), "Writes a picture, in colors that show the structure.");
}

}  // namespace stigmo::python
