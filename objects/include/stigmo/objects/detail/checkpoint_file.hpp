// The checkpoint format. Each row of a field and each agent is a record with its own checksum, at an offset
// that follows from the header, so any number of processes can each write or read a part.
#pragma once

#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/disk_file.hpp>

namespace stigmo::detail {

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
};

/// Counts the agents that the snapshot holds.
CheckpointHeader header_of(const WorldSnapshot& snapshot, int32 width, int32 height, CheckpointNotes notes);

/// Where a field's rows or a population's agents lie.
struct CheckpointSection {
  int64 offset;
  int64 payload_bytes;  ///< of one record, without its checksum
  int64 count;
  uint64 key;  ///< the header's checksum, which ties every record to it

  int64 record_bytes() const { return payload_bytes + int64{sizeof(uint32)}; }
  int64 offset_of(int64 record) const { return offset + record * record_bytes(); }
};

/// Builds a checkpoint in a hidden file beside `file`, with a buffer of one record or 1 MiB. Throws Error.
///
/// One process is the owner. Any others make their writers, with an equal header, after the owner has made
/// its own, and call `finish` before it does.
class CheckpointWriter {
 public:
  enum class Role { owner, guest };

  CheckpointWriter(const std::filesystem::path& file, CheckpointHeader header, Role role = Role::owner);
  /// An owner that has not finished removes the hidden file.
  ~CheckpointWriter();

  /// `cells` are whole rows.
  void write_rows(std::size_t field, int64 first_row, std::span<const float> cells) const;
  /// `first` counts records. Agents may be in any order.
  void write_agents(std::size_t population, int64 first, const AgentTable& agents) const;
  /// Flushes to the disk. The owner then replaces `file`.
  void finish();

 private:
  std::filesystem::path target_;
  CheckpointHeader header_;
  DiskFile partial_;
  bool owns_partial_;
  std::string opening_;  ///< all that comes before the first record
  std::vector<CheckpointSection> sections_;
};

/// Checks the header and the file's length at once, and each record as it is read. Throws InputError.
class CheckpointReader {
 public:
  explicit CheckpointReader(const std::filesystem::path& file);

  const CheckpointHeader& header() const { return header_; }
  Raster<float> read_rows(std::size_t field, int64 first_row, int32 rows) const;
  AgentTable read_agents(std::size_t population, int64 first, int64 count) const;

 private:
  DiskFile file_;
  CheckpointHeader header_;
  std::vector<CheckpointSection> sections_;
};

}  // namespace stigmo::detail
