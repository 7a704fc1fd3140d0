// A fuzz harness for each parser. libFuzzer drives them in tests/fuzz/run, and a seeded mutator in the test
// suite.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace stigmo::test {

class Harness {
 public:
  virtual ~Harness() = default;

  /// Small files that the parser accepts.
  virtual std::vector<std::string> seeds() = 0;
  /// Returns whether the parser accepted the bytes. Throws if it did anything but accept or refuse them
  /// properly.
  virtual bool accepts(std::string_view bytes) = 0;
};

std::unique_ptr<Harness> map_harness();
std::unique_ptr<Harness> graph_harness();
std::unique_ptr<Harness> checkpoint_harness();
std::unique_ptr<Harness> sweep_harness();

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error{std::string{"a promise is broken: "} + promise};
}

}  // namespace stigmo::test
