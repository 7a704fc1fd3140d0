// Finds races between streams, whichever order their work happened to run in.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace simulated {

/// A vector clock: for each stream, how many of its operations are known to come before this moment.
class Clock {
 public:
  std::uint64_t operator[](std::size_t stream) const { return stream < ticks_.size() ? ticks_[stream] : 0; }

  void advance(std::size_t stream) {
    ticks_.resize(std::max(ticks_.size(), stream + 1));
    ++ticks_[stream];
  }

  void join(const Clock& other) {
    ticks_.resize(std::max(ticks_.size(), other.ticks_.size()));
    for (std::size_t i = 0; i < ticks_.size(); ++i) ticks_[i] = std::max(ticks_[i], other[i]);
  }

  /// This moment in one stream, without what that stream has waited for.
  Clock only(std::size_t stream) const {
    Clock own;
    own.ticks_.resize(stream + 1);
    own.ticks_[stream] = (*this)[stream];
    return own;
  }

  bool includes(const Clock& other) const {
    for (std::size_t i = 0; i < other.ticks_.size(); ++i) {
      if (other[i] > (*this)[i]) return false;
    }
    return true;
  }

 private:
  std::vector<std::uint64_t> ticks_;
};

/// A launch, copy, allocation or free, and its place in the order of things.
struct Operation {
  const char* name;  ///< lives as long as the process
  int device;
  std::size_t stream;
  Clock after;  ///< all that must have run before it
};

/// An update is atomic, so it races with reads and writes but not with other updates.
enum class Access { read, write, update };
constexpr int access_kinds = 3;

/// For each byte of one allocation, the latest access of each kind by each stream.
class History {
 public:
  /// Throws a Failure if an earlier access to the bytes [begin, end) conflicts and is not ordered before this
  /// one.
  void check(const Operation& operation, Access access, std::uint64_t begin, std::uint64_t end) const;
  /// Checks the access, and remembers it.
  void record(const Operation& operation, Access access, std::uint64_t begin, std::uint64_t end);

 private:
  struct Span {
    std::uint64_t begin, tick;
    const char* operation;
  };
  using Spans = std::map<std::uint64_t, Span>;  ///< disjoint, by their ends
  std::map<std::size_t, std::array<Spans, access_kinds>> streams_;
};

}  // namespace simulated
