#include "checkpoint/records.hpp"

#include <fmt/format.h>

#include <cstring>
#include <stigmo/objects/detail/checksum.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

template <class T>
void put_value(char*& at, T value) {
  std::memcpy(std::exchange(at, at + sizeof value), &value, sizeof value);
}

template <class T>
T get_value(const char*& at) {
  T value;
  std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
  return value;
}

uint32 record_checksum(const CheckpointSection& section, int64 record, const char* payload) {
  return static_cast<uint32>(
      checksum({payload, payload + section.payload_bytes}, section.key + section.offset_of(record)));
}

}  // namespace

int64 records_in_batch(const CheckpointSection& section) {
  return std::max<int64>(1, (1 << 20) / section.record_bytes());
}

void write_records(const DiskFile& file, const CheckpointSection& section, int64 first,
                   std::string_view payloads) {
  const int64 count = std::ssize(payloads) / section.payload_bytes;
  std::string records(count * section.record_bytes(), '\0');
  char* at = records.data();
  for (int64 index = 0; index < count; ++index) {
    const char* const payload = &payloads[index * section.payload_bytes];
    at = std::copy_n(payload, section.payload_bytes, at);
    put_value(at, record_checksum(section, first + index, payload));
  }
  file.write(section.offset_of(first), records);
}

std::string read_records(const DiskFile& file, const CheckpointSection& section, int64 first, int64 count,
                         const std::string& owner) {
  std::string bytes = file.read(section.offset_of(first), count * section.record_bytes());
  for (int64 index = 0; index < count; ++index) {
    const char* const payload = &bytes[index * section.record_bytes()];
    const char* stored = payload + section.payload_bytes;
    if (get_value<uint32>(stored) != record_checksum(section, first + index, payload)) {
      refuse_as_damaged(file.path(),
                        fmt::format("record {} of {} does not match its checksum", first + index, owner));
    }
    std::memmove(&bytes[index * section.payload_bytes], payload, section.payload_bytes);
  }
  bytes.resize(count * section.payload_bytes);
  return bytes;
}

std::string pack_agents(const AgentTable& agents, int64 first, int64 count) {
  std::string payloads(count * (sizeof(AgentPayloadStart) +
                                (agents.state.size() + (agents.z.empty() ? 0 : 1)) * sizeof(float)),
                       '\0');
  char* at = payloads.data();
  for (int64 agent = first; agent < first + count; ++agent) {
    put_value(at, AgentPayloadStart{agents.ids[agent], agents.x[agent], agents.y[agent]});
    if (!agents.z.empty()) put_value(at, agents.z[agent]);
    for (const AgentColumn& column : agents.state) {
      column.type == MemberType::real ? put_value(at, static_cast<float>(column.values[agent]))
                                      : put_value(at, static_cast<int32>(column.values[agent]));
    }
  }
  return payloads;
}

void unpack_agents(std::string_view payloads, bool has_z, AgentTable& agents) {
  for (const char* at = payloads.data(); at != payloads.data() + payloads.size();) {
    const auto start = get_value<AgentPayloadStart>(at);
    agents.ids.push_back(start.id);
    agents.x.push_back(start.x);
    agents.y.push_back(start.y);
    if (has_z) agents.z.push_back(get_value<float>(at));
    for (AgentColumn& column : agents.state)
      column.values.push_back(column.type == MemberType::real ? double{get_value<float>(at)}
                                                              : get_value<int32>(at));
  }
}

}  // namespace stigmo::detail
