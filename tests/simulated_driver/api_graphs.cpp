// The driver's functions for graphs, of which only chains of launches and fills are modeled.
#include "machine.hpp"

using namespace simulated;

namespace {

using Chain = std::vector<Command>;

Chain& chain_at(Kind kind, std::uint64_t handle) {
  return *static_cast<Chain*>(look_up(kind, handle).object.get());
}

/// A node's handle tells its graph and its place there.
CUgraphNode node_at(CUgraph graph, std::size_t place) {
  return reinterpret_cast<CUgraphNode>(number_of(graph) << 24 | place);
}

CUgraphNode append_node(CUgraph graph, std::span<const CUgraphNode> dependencies, Command command) {
  Chain& chain = chain_at(Kind::graph, number_of(graph));
  require(chain.empty() ? dependencies.empty()
                        : dependencies.size() == 1 && dependencies[0] == node_at(graph, chain.size()),
          "a node must depend on the one before it, and on no other");
  chain.push_back(std::move(command));
  return node_at(graph, chain.size());
}

}  // namespace

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return call([&] {
    require(flags == 0, "the flags must be 0");
    *graph = reinterpret_cast<CUgraph>(hold(Kind::graph, current_device(), std::make_shared<Chain>()));
  });
}

CUresult cuGraphDestroy(CUgraph graph) { return destroy(Kind::graph, number_of(graph)); }

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              std::size_t count, const CUDA_KERNEL_NODE_PARAMS* description) {
  return call([&] { *node = append_node(graph, {dependencies, count}, prepare_launch(*description)); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              std::size_t count, const CUDA_MEMSET_NODE_PARAMS* description,
                              CUcontext context) {
  return call([&] {
    const Allocation* filled = machine().memory.holder(description->dst);
    require(!filled || !filled->pooled, "a memset node is documented not to work on memory from a pool");
    *node = append_node(graph, {dependencies, count}, prepare_fill(*description, device_of(context)));
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long flags) {
  return call([&] {
    require(flags == 0, "flags are not modeled");
    if (machine().switches.refuse_graphs)
      throw Failure{static_cast<CUresult>(machine().switches.refuse_graphs)};
    const auto chain = std::make_shared<Chain>(chain_at(Kind::graph, number_of(graph)));
    *executable = reinterpret_cast<CUgraphExec>(hold(Kind::executable_graph, current_device(), chain));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return destroy(Kind::executable_graph, number_of(executable));
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return call([&] {
    Stream& order = current_stream(stream);
    for (const Command& command : chain_at(Kind::executable_graph, number_of(executable)))
      submit(order, command);
  });
}
