#pragma once

#include <memory>
#include <span>
#include <stigmo/kernels/portable.hpp>
#include <string>

namespace stigmo::detail {

/// XXH3, of 64 bits.
uint64 checksum(std::span<const char> bytes, uint64 seed = 0);

/// Computes XXH3 incrementally.
class RunningChecksum {
 public:
  RunningChecksum();
  ~RunningChecksum();

  void add(std::span<const std::byte> bytes);
  /// The `checksum` of all bytes added so far.
  uint64 value() const;
  /// The hash of 128 bits, in hexadecimal.
  std::string wide_value() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stigmo::detail
