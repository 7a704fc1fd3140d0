#include "record/compression.hpp"

#include <blosc.h>

#include <stigmo/engine/error.hpp>

namespace stigmo::detail {

std::string compress(std::string_view bytes, std::size_t item_bytes) {
  std::string packed(bytes.size() + BLOSC_MAX_OVERHEAD, '\0');
  const int size = blosc_compress_ctx(5, BLOSC_SHUFFLE, item_bytes, bytes.size(), bytes.data(), packed.data(),
                                      packed.size(), BLOSC_LZ4_COMPNAME, 0, 1);
  if (size <= 0) throw Error{"Blosc cannot compress " + std::to_string(bytes.size()) + " bytes with LZ4"};
  packed.resize(size);
  return packed;
}

std::optional<std::string> decompress(std::string_view packed, std::size_t bytes) {
  std::size_t held = 0;
  if (blosc_cbuffer_validate(packed.data(), packed.size(), &held) != 0 || held != bytes) return {};
  std::string unpacked(bytes, '\0');
  if (blosc_decompress_ctx(packed.data(), unpacked.data(), bytes, 1) != std::ssize(unpacked)) return {};
  return unpacked;
}

}  // namespace stigmo::detail
