#pragma once

#include <functional>
#include <stigmo/kernels/portable.hpp>
#include <unordered_map>

#include "cuda/driver.hpp"

namespace stigmo::detail {

/// A kernel launch. The struct has no padding, so equal commands have equal bytes.
struct Command {
  CUfunction function = nullptr;
  uint32 blocks = 0;
  uint32 threads = 0;
  uint32 shared_bytes = 0;
  uint32 argument_bytes = 0;
};

/// Puts commands on a stream, one by one or, when the same sequence keeps recurring, as a CUDA graph. A
/// launch in a graph costs the host almost nothing, and the device a third of a plain launch. A sequence is
/// identified by its bytes, arguments included, so a graph can never be stale. Member functions return how
/// many launches they made.
class CommandStream {
 public:
  explicit CommandStream(CUstream stream) : stream_{stream} {}
  CommandStream(const CommandStream&) = delete;
  CommandStream& operator=(const CommandStream&) = delete;
  ~CommandStream() { forget_graphs(); }

  int64 add(const Command& command, const void* arguments);
  /// Gathers what `issue` adds into one sequence.
  int64 repeat(const std::function<void()>& issue);
  /// Puts what has been gathered on the stream.
  int64 flush();
  bool is_gathering() const { return is_gathering_; }

 private:
  struct KnownSequence {
    int64 occurrences = 0;
    CUgraphExec graph = nullptr;  ///< stays null if the driver refuses to make it
  };

  int64 put(const Command& command, const void* arguments) const;
  CUgraphExec make_graph(const std::string& sequence) const;
  void forget_graphs() noexcept;

  CUstream stream_;
  bool is_gathering_ = false;
  std::string gathered_;  ///< each command, then its arguments
  int32 gathered_count_ = 0;
  std::unordered_map<std::string, KnownSequence> known_;
  std::size_t known_bytes_ = 0;
};

}  // namespace stigmo::detail
