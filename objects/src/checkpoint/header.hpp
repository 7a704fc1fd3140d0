// A checkpoint's headers, and the offsets of its records. docs/checkpoints.md gives the format.
#pragma once

#include <bit>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

static_assert(std::endian::native == std::endian::little, "checkpoints hold values as they lie in memory");

/// A file of version 1 is one segment. A file of version 2 may have more segments appended to it.
inline constexpr uint64 whole_version = 1;
inline constexpr uint64 appendable_version = 2;
/// As version 2, with a depth in the header, and a z for each agent.
inline constexpr uint64 volume_version = 3;
/// A segment's first bytes, which are written last. Segments start at multiples of this, so that these bytes
/// lie within one sector of a disk, and reach it together or not at all.
inline constexpr int64 preamble_bytes = 32;

struct CheckpointHeader {
  struct Column {
    std::string name;
    MemberType type = MemberType::real;
  };
  struct Population {
    std::string name;
    int64 count = 0;
    uint64 next_id = 0;
    std::vector<CounterValue> counters;
    std::vector<Column> columns;
  };

  int64 steps = 0;
  bool stopped = false;
  int32 width = 0;
  int32 height = 0;
  std::vector<std::string> fields;
  std::vector<Population> populations;
  CheckpointNotes notes;
  int32 depth = 0;
};

/// Where a field's rows or a population's agents lie.
struct CheckpointSection {
  int64 offset;
  int64 payload_bytes;  ///< of one record, without its checksum
  int64 count;
  uint64 key;  ///< the header's checksum, which ties every record to it

  int64 record_bytes() const { return payload_bytes + int64{sizeof(uint32)}; }
  int64 offset_of(int64 record) const { return offset + record * record_bytes(); }
};

/// A header and its records.
struct CheckpointSegment {
  int64 start = 0;
  int64 end = 0;
  std::string opening;                      ///< the preamble and the header
  std::vector<CheckpointSection> sections;  ///< the fields', then the populations'
};

/// For a segment that is to follow the first `file_bytes` of a file. It gets the lowest version that will do.
CheckpointSegment encode_header(const CheckpointHeader& header, bool is_appendable = false,
                                int64 file_bytes = 0);
/// The inverse of encode_header. It checks only that the header is well formed.
CheckpointSegment decode_header(std::string opening, CheckpointHeader& header,
                                const std::filesystem::path& file, int64 start = 0);
/// Returns the last complete segment, and gives `header` the notes of all segments. Throws InputError unless
/// every header is valid and the file is as long as the headers say.
CheckpointSegment read_header(const DiskFile& file, CheckpointHeader& header);

/// Whether the file is a checkpoint of any version, however damaged after its first bytes, or is empty.
bool starts_as_checkpoint(const DiskFile& file);

[[noreturn]] void refuse_as_damaged(const std::filesystem::path& file, const std::string& cause);

}  // namespace stigmo::detail
