// A checkpoint up to its first record.
#pragma once

#include <bit>
#include <stigmo/objects/detail/checkpoint_file.hpp>

namespace stigmo::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints hold values as they lie in memory");

/// Both return the sections: the fields', then the populations'.
std::vector<CheckpointSection> encode_header(const CheckpointHeader& header, std::string& bytes);
/// Throws InputError unless the header is sound and the file as long as it says.
std::vector<CheckpointSection> read_header(const DiskFile& file, CheckpointHeader& header);

[[noreturn]] void refuse_as_damaged(const DiskFile& file, const std::string& cause);

}  // namespace stigmo::detail
