#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>

namespace stigmo::detail {

std::string describe(Extent extent, int rank) {
  if (rank > 2 || extent.depth != 1)
    return fmt::format("{} × {} × {}", extent.width, extent.height, extent.depth);
  if (rank > 1 || extent.height != 1) return fmt::format("{} × {}", extent.width, extent.height);
  return std::to_string(extent.width);
}

std::string describe_bytes(uint64 bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; amount /= 1024) ++prefix;
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

}  // namespace stigmo::detail
