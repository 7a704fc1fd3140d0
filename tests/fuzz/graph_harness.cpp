#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/graph_file.hpp>

#include "fuzz/harness.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

class GraphHarness final : public Harness {
 public:
  std::vector<std::string> seeds() override {
    return {"# a b\n10 1\n1 10\n5 10 # twice\n7 7\n",
            "0 1 2.5\n1 2 0.75\n",
            "Roads\n,from,to,length,weight\n0,1,10,3,0.5\n1,5,10,4,2\n",
            "1 2 {'weight': np.float64(2.5)}\n2 3 {'length': 4}\n3 4 {}\n",
            "Source;Target;Weight\nnest;\"old \"\"oak\"\"\";1,5\npond;nest;2\n",
            "\"from\" \"to\"\n\"1\" \"a\" \"b\"\n\"2\" \"b\" \"c\"\n",
            "gene1\tgene2\nx\ty\ny\tz\n",
            as_utf16("nest oak\r\n# note\r\noak caf\xe9\r\n"),
            "% bip posweighted\n% 2 2 2\n1 1 2 1200000000\n2 1 3 1200000001\n",
            "%%MatrixMarket matrix coordinate pattern symmetric\n4 4 2\n2 1\n3 2\n",
            "%%MatrixMarket matrix array real general\n1 2\n0.5\n2\n"};
  }

  bool accepts(std::string_view bytes) override {
    const std::filesystem::path path = scratch_.write("graph", bytes);
    const GraphOptions others[] = {{false}, {true}, {"length"}, {.named_nodes = true}, {true, true}};
    read(path, others[bytes.size() % std::size(others)]);
    return read(path, {});
  }

 private:
  static bool read(const std::filesystem::path& path, const GraphOptions& options) {
    Graph graph;
    try {
      graph = read_graph(path, options);
    } catch (const InputError& error) {
      require(std::string_view{error.what()}.starts_with(path.native()), "a refusal names the file");
      return false;
    }
    require(graph.ids.empty() != graph.names.empty(), "nodes have IDs or names");
    require(
        std::ranges::adjacent_find(graph.ids, std::greater_equal{}) == graph.ids.end() &&
            std::ranges::adjacent_find(graph.names, std::not_fn(detail::name_precedes)) == graph.names.end(),
        "nodes are in order, each once");
    std::pair<int32, int32> last{-1, -1};
    for (const auto [from, to] : graph.links) {
      require(from >= 0 && from < to && to < graph.node_count(), "a link joins two nodes, the lower first");
      require(std::exchange(last, {from, to}) < std::pair{from, to}, "links are in order, each once");
    }
    require(graph.weights.empty() || graph.weights.size() == graph.links.size(),
            "every link has a weight, or none has");
    for (const float weight : graph.weights)
      require(std::isfinite(weight) && weight >= 0, "weights are conductances");
    return true;
  }

  Scratch scratch_;
};

}  // namespace

std::unique_ptr<Harness> graph_harness() { return std::make_unique<GraphHarness>(); }

}  // namespace stigmo::test
