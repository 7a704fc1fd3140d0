// A checkpoint's records: rows and agents. In memory their payloads lie back to back, without checksums.
#pragma once

#include "checkpoint/header.hpp"

namespace stigmo::detail {

/// How many of a section's records are handled at a time: about 1 MiB of them, and at least one.
int64 records_in_batch(const CheckpointSection& section);

void write_records(const DiskFile& file, const CheckpointSection& section, int64 first,
                   std::string_view payloads);
/// Throws InputError, which names `owner`, if a record does not match its checksum.
std::string read_records(const DiskFile& file, const CheckpointSection& section, int64 first, int64 count,
                         const std::string& owner);

/// How an agent's payload starts. Its columns follow.
struct AgentPayloadStart {
  uint64 id;
  float x;
  float y;
};

std::string pack_agents(const AgentTable& agents, int64 first, int64 count);
/// Appends to `agents`, whose columns say what a payload holds.
void unpack_agents(std::string_view payloads, bool has_z, AgentTable& agents);

}  // namespace stigmo::detail
