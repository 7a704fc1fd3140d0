// libFuzzer's entry points. tests/fuzz/run sets the variables that they read.
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <stigmo/engine/error.hpp>

#include "fuzz/harness.hpp"

namespace stigmo::detail {

// tests/fuzz/run compiles the parsers to call these two in place of host_memory_bytes and
// require_host_memory, so that they behave as on a machine with little memory.
std::uint64_t fuzz_memory_bytes() { return 64 << 20; }

void require_fuzz_memory(double bytes, const std::string& what) {
  if (bytes > static_cast<double>(fuzz_memory_bytes())) throw OutOfMemory{"out of memory: " + what};
}

}  // namespace stigmo::detail

namespace {

stigmo::test::Harness& chosen_harness() {
  using namespace stigmo::test;
  static const std::unique_ptr<Harness> harness = [] {
    const std::map<std::string, std::unique_ptr<Harness> (*)()> makers = {{"maps", map_harness},
                                                                          {"graphs", graph_harness},
                                                                          {"checkpoints", checkpoint_harness},
                                                                          {"sweeps", sweep_harness}};
    const char* name = std::getenv("STIGMO_FUZZ_HARNESS");
    return makers.at(name != nullptr ? name : "maps")();
  }();
  return *harness;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const std::vector<std::string> seeds = chosen_harness().seeds();
  const char* corpus = std::getenv("STIGMO_FUZZ_CORPUS");
  for (std::size_t i = 0; corpus != nullptr && i < seeds.size(); ++i)
    std::ofstream{std::string{corpus} + "/seed-" + std::to_string(i), std::ios::binary} << seeds[i];
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen_harness().accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
