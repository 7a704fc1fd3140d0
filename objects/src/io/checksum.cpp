#include <fmt/format.h>

#include <stigmo/objects/detail/checksum.hpp>

#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1  // g++ -Og cannot obey them
#include <xxhash.h>

namespace stigmo::detail {

uint64 checksum(std::span<const char> bytes, uint64 seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

struct RunningChecksum::State : XXH3_state_t {};

RunningChecksum::RunningChecksum() : state_{std::make_unique<State>()} { XXH3_64bits_reset(state_.get()); }
RunningChecksum::~RunningChecksum() = default;

void RunningChecksum::add(std::span<const std::byte> bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64 RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

std::string RunningChecksum::wide_value() const {
  const XXH128_hash_t both = XXH3_128bits_digest(state_.get());
  return fmt::format("{:016x}{:016x}", both.high64, both.low64);
}

}  // namespace stigmo::detail
