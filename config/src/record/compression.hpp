// Blosc with LZ4, after the bytes of the items have been shuffled. It is Zarr's usual codec, and faster than
// a disk.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stigmo::detail {

inline constexpr const char* compressor_as_json =
    R"({"id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": 0})";

std::string compress(std::string_view bytes, std::size_t item_bytes);
/// Nothing unless `packed` is whole, and holds exactly so many bytes.
std::optional<std::string> decompress(std::string_view packed, std::size_t bytes);

}  // namespace stigmo::detail
