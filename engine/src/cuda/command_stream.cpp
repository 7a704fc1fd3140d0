#include "cuda/command_stream.hpp"

#include <memory>
#include <stigmo/engine/detail/bytes.hpp>
#include <stigmo/engine/detail/device.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

/// Making a graph costs about as much as launching its commands three times.
constexpr int32 occurrences_for_a_graph = 3;
constexpr int32 min_commands_in_a_graph = 4;
constexpr std::size_t max_known_bytes = 8 << 20;

template <class Visit>
void for_each_command(const std::string& sequence, const Visit& visit) {
  for (std::size_t at = 0; at < sequence.size();) {
    const auto command = value_from_bytes<Command>({&sequence[at], sizeof(Command)});
    visit(command, &sequence[at + sizeof command]);
    at += sizeof command + command.argument_bytes;
  }
}

}  // namespace

int64 CommandStream::add(const Command& command, const void* arguments) {
  if (!is_gathering_) return put(command, arguments);
  gathered_.append(reinterpret_cast<const char*>(&command), sizeof command);
  gathered_.append(static_cast<const char*>(arguments), command.argument_bytes);
  ++gathered_count_;
  return 0;
}

int64 CommandStream::repeat(const std::function<void()>& issue) {
  const bool was_gathering = std::exchange(is_gathering_, true);
  try {
    issue();
  } catch (...) {
    is_gathering_ = was_gathering;
    gathered_.clear();  // the task has failed, and so has all that these commands would write
    gathered_count_ = 0;
    throw;
  }
  is_gathering_ = was_gathering;
  return was_gathering ? 0 : flush();
}

int64 CommandStream::flush() {
  if (gathered_count_ == 0) return 0;
  const std::string sequence = std::exchange(gathered_, {});
  if (std::exchange(gathered_count_, 0) >= min_commands_in_a_graph) {
    if (known_bytes_ > max_known_bytes) forget_graphs();
    KnownSequence& known = known_[sequence];
    if (known.occurrences == 0) known_bytes_ += sequence.size();
    if (++known.occurrences == occurrences_for_a_graph) known.graph = make_graph(sequence);
    if (known.graph) {
      driver().GraphLaunch(known.graph, stream_);
      return 1;
    }
  }
  int64 launches = 0;
  for_each_command(
      sequence, [&](const Command& command, const void* arguments) { launches += put(command, arguments); });
  return launches;
}

int64 CommandStream::put(const Command& command, const void* arguments) const {
  void* parameter = const_cast<void*>(arguments);
  driver().LaunchKernel(command.function, command.blocks, 1, 1, command.threads, 1, 1, command.shared_bytes,
                        stream_, &parameter, nullptr);
  return 1;
}

/// Built node by node: capturing the stream would also catch other threads' allocations on it.
CUgraphExec CommandStream::make_graph(const std::string& sequence) const try {
  CUgraph graph = nullptr;
  driver().GraphCreate(&graph, 0);
  const std::shared_ptr<void> owner{graph, [graph](void* /*same*/) { driver().GraphDestroy.or_log(graph); }};
  CUgraphNode last = nullptr;
  for_each_command(sequence, [&](const Command& command, const void* arguments) {
    CUgraphNode before = last;
    void* parameter = const_cast<void*>(arguments);
    const CUDA_KERNEL_NODE_PARAMS node{command.function,     command.blocks, 1, 1, command.threads, 1, 1,
                                       command.shared_bytes, &parameter};
    driver().GraphAddKernelNode(&last, graph, before ? &before : nullptr, before ? 1 : 0, &node);
  });
  CUgraphExec executable = nullptr;
  driver().GraphInstantiateWithFlags(&executable, graph, 0);
  return executable;
} catch (const DeviceFault&) {
  throw;
} catch (const Error& error) {
  log(LogLevel::info, std::string{"launching kernels one by one, because "} + error.what());
  return nullptr;
}

void CommandStream::forget_graphs() noexcept {
  for (const auto& [sequence, known] : known_) {
    if (known.graph) driver().GraphExecDestroy.or_log(known.graph);
  }
  known_.clear();
  known_bytes_ = 0;
}

}  // namespace stigmo::detail
