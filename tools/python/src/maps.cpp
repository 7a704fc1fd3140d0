// Neighbor tables, and the files that hold maps.
#include <stigmo/objects/detail/graph_file.hpp>

#include "session.hpp"

namespace stigmo::python {
namespace {

template <class T, auto read>
Numpy<T> read_as(const Path& path, int32 width, int32 height, int32 depth) {
  return numpy_of<T>(without_gil([&] { return read(path, {width, height, depth}); }));
}

using NodeArray = Typed<"numpy.typing.NDArray[typing.Any]">;

/// The IDs as int64, or the names as objects.
NodeArray nodes_of(Graph& graph) {
  if (graph.names.empty()) return nb::cast(numpy_of<int64>(std::move(graph.ids)));
  return nb::module_::import_("numpy").attr("array")(graph.names, "dtype"_a = "object");
}

void bind_graph_files(nb::module_& module) {
  module.def(
      "read_graph",
      [](const Path& path, const std::optional<std::variant<bool, std::string>>& weights,
         bool named_nodes) -> Typed<"stigmo.results.Graph"> {
        GraphOptions options{.named_nodes = named_nodes};
        if (weights) std::visit([&](const auto& choice) { options.weights = choice; }, *weights);
        Graph graph = without_gil([&] { return read_graph(path, options); });
        graph.weights.resize(graph.links.size(), 1);
        return result_type("Graph")(nodes_of(graph), numpy_of<int32>(std::move(graph.links)),
                                    numpy_of<float>(std::move(graph.weights)));
      },
      "path"_a, nb::kw_only(), "weights"_a = nb::none(), "named_nodes"_a = false,
      "Reads an edge list or a Matrix Market file. `weights` is False to drop them, True to require them, or "
      "the name of their column. `named_nodes` takes every node for a name, even one that is a number.");
  module.def(
      "read_edge_list",
      [](const Path& path) {
        Graph graph = without_gil([&] { return detail::read_unweighted_graph(path); });
        return std::pair{nodes_of(graph), numpy_of<int32>(std::move(graph.links))};
      },
      "path"_a,
      "Returns each node's ID or name in the file, and the links between nodes. A file with weights needs "
      "read_graph.");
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
      .def_static(
          "weighted_graph",
          [](int64 node_count, const ArrayLike& links, const ArrayLike& weights) {
            return NeighborTable::weighted_graph(
                node_count, items_of<Link>(packed<int32>(links, "links", {{-1, 2}})),
                items_of<float>(packed<float>(weights, "weights", std::vector<int64>{-1})));
          },
          "node_count"_a, "links"_a, "weights"_a, "A graph with a conductance for each link.")
      .def_static("adjacency", &NeighborTable::adjacency, "neighbors"_a,
                  "A graph with exactly these neighbors, in this order.")
      .def_prop_ro("width", &NeighborTable::width)
      .def_prop_ro("height", &NeighborTable::height)
      .def_prop_ro("depth", &NeighborTable::depth);
}

}  // namespace

void bind_maps(nb::module_& module) {
  bind_table(module);
  bind_graph_files(module);
  module.def(
      "read_map", read_as<float, read_map>, "path"_a, nb::kw_only(), "width"_a = 0, "height"_a = 0,
      "depth"_a = 0,
      "Reads a table of text, an array, a GIS raster, a picture or a MovingAI map. A side that is given "
      "is checked, and settles whether a table's first row or column holds labels. With a depth it reads a "
      "volume, from a TIFF stack or a .npy file.");
  module.def("read_walls", read_as<bool, read_walls>, "path"_a, nb::kw_only(), "width"_a = 0, "height"_a = 0,
             "depth"_a = 0, "Reads the same formats as walls.");
  module.def(
      "write_png",
      [](const Path& path, const ArrayLike& values, const std::optional<ArrayLike>& walls) {
        const auto cells = raster_of<float>(values, "values");
        const Walls blocked = walls_of(walls, cells.depth);
        without_gil([&] { write_png(path, cells, blocked); });
      },
      "path"_a, "values"_a, "walls"_a = nb::none(), "Writes a picture, in colors that show the structure.");
}

}  // namespace stigmo::python
