// A checkpoint's rows and agents.
#include <fmt/core.h>

#include <cstring>
#include <stigmo/objects/detail/checksum.hpp>
#include <utility>

#include "header.hpp"

namespace stigmo::detail {
namespace {

/// Moves through a record.
struct RecordCursor {
  template <class T>
  void put(T value) {
    std::memcpy(std::exchange(at, at + sizeof value), &value, sizeof value);
  }
  template <class T>
  T get() {
    T value;
    std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
    return value;
  }

  char* at;
};

uint32 record_checksum(const CheckpointSection& section, int64 record, const char* payload) {
  return static_cast<uint32>(
      checksum({payload, payload + section.payload_bytes}, section.key + section.offset_of(record)));
}

/// Calls `visit(first, count, bytes)` for stretches of records that share one buffer.
template <class Visit>
void in_stretches(const CheckpointSection& section, int64 first, int64 count, Visit visit) {
  if (first < 0 || count < 0 || first + count > section.count)
    throw Error{
        fmt::format("a section of {} records has none from {} to {}", section.count, first, first + count)};
  const int64 most = std::min(count, std::max<int64>(1, (1 << 20) / section.record_bytes()));
  std::vector<char> buffer(most * section.record_bytes());
  for (int64 done = 0; done < count; done += most) {
    const int64 records = std::min(most, count - done);
    visit(first + done, records, std::span{buffer}.first(records * section.record_bytes()));
  }
}

/// `fill(index, payload)` gets indices from 0.
template <class Fill>
void write_records(const DiskFile& file, const CheckpointSection& section, int64 first, int64 count,
                   Fill fill) {
  in_stretches(section, first, count, [&](int64 start, int64 records, std::span<char> bytes) {
    for (int64 record = start; record < start + records; ++record) {
      char* const payload = &bytes[(record - start) * section.record_bytes()];
      fill(record - first, payload);
      RecordCursor{payload + section.payload_bytes}.put(record_checksum(section, record, payload));
    }
    file.write(section.offset_of(start), bytes);
  });
}

template <class Use>
void read_records(const DiskFile& file, const CheckpointSection& section, int64 first, int64 count,
                  const std::string& owner, Use use) {
  in_stretches(section, first, count, [&](int64 start, int64 records, std::span<char> bytes) {
    file.read(section.offset_of(start), bytes);
    for (int64 record = start; record < start + records; ++record) {
      char* const payload = &bytes[(record - start) * section.record_bytes()];
      if (RecordCursor{payload + section.payload_bytes}.get<uint32>() !=
          record_checksum(section, record, payload))
        refuse_as_damaged(file, fmt::format("record {} of {} does not match its checksum", record, owner));
      use(record - first, payload);
    }
  });
}

/// A link stays a link, and a rename must not put a file in the place of a device.
std::filesystem::path replaceable(const std::filesystem::path& file) {
  std::error_code error;
  const std::filesystem::file_status found = status(file, error);
  if (!file.has_filename() || (exists(found) && !is_regular_file(found)))
    throw Error{
        fmt::format("cannot write {}: a checkpoint needs the name of an ordinary file", file.string())};
  return exists(found) && is_symlink(file, error) ? canonical(file) : file;
}

/// The name is fixed, so that guests know it and so that the next save takes over what a killed one left.
std::filesystem::path partial_beside(const std::filesystem::path& file) {
  return file.parent_path() / ("." + file.filename().string() + ".partial");
}

}  // namespace

CheckpointWriter::CheckpointWriter(const std::filesystem::path& file, CheckpointHeader header, Role role)
    : target_{replaceable(file)},
      header_{std::move(header)},
      partial_{partial_beside(target_), DiskFile::Mode::update, file},
      owns_partial_{role == Role::owner},
      sections_{encode_header(header_, opening_)} {
  if (!owns_partial_) return;
  if (!partial_.try_lock())
    throw Error{fmt::format("cannot write {}: another run is writing it now", file.string())};
  partial_.resize(0);
}

CheckpointWriter::~CheckpointWriter() {
  if (owns_partial_) std::remove(partial_.path().c_str());
}

void CheckpointWriter::write_rows(std::size_t field, int64 first_row, std::span<const float> cells) const {
  const int64 width = header_.width;
  write_records(
      partial_, sections_.at(field), first_row, std::ssize(cells) / width,
      [&](int64 row, char* payload) { std::memcpy(payload, &cells[row * width], width * sizeof(float)); });
}

void CheckpointWriter::write_agents(std::size_t population, int64 first, const AgentTable& agents) const {
  const std::vector<CheckpointHeader::Column>& columns = header_.populations.at(population).columns;
  const CheckpointSection& section = sections_[header_.fields.size() + population];
  write_records(partial_, section, first, std::ssize(agents), [&](int64 agent, char* payload) {
    RecordCursor cursor{payload};
    cursor.put(agents.ids[agent]);
    cursor.put(agents.x[agent]);
    cursor.put(agents.y[agent]);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      const double value = agents.state[column].values[agent];
      columns[column].type == MemberType::real ? cursor.put(static_cast<float>(value))
                                               : cursor.put(static_cast<int32>(value));
    }
  });
}

void CheckpointWriter::finish() {
  if (owns_partial_) partial_.write(0, opening_);
  partial_.flush();
  if (owns_partial_) partial_.move_to(target_);
  owns_partial_ = false;
}

CheckpointReader::CheckpointReader(const std::filesystem::path& file)
    : file_{file, DiskFile::Mode::read}, sections_{read_header(file_, header_)} {}

Raster<float> CheckpointReader::read_rows(std::size_t field, int64 first_row, int32 rows) const {
  const int64 width = header_.width;
  Raster<float> band{header_.width, rows, std::vector<float>(width * rows)};
  read_records(file_, sections_.at(field), first_row, rows, "field \"" + header_.fields.at(field) + '"',
               [&](int64 row, const char* payload) {
                 std::memcpy(&band.cells[row * width], payload, width * sizeof(float));
               });
  return band;
}

AgentTable CheckpointReader::read_agents(std::size_t population, int64 first, int64 count) const {
  const CheckpointHeader::Population& saved = header_.populations.at(population);
  AgentTable agents{std::vector<uint64>(count), std::vector<float>(count), std::vector<float>(count)};
  for (const CheckpointHeader::Column& column : saved.columns)
    agents.state.push_back({column.name, std::vector<double>(count), column.type});
  read_records(file_, sections_[header_.fields.size() + population], first, count,
               "population \"" + saved.name + '"', [&](int64 agent, char* payload) {
                 RecordCursor cursor{payload};
                 agents.ids[agent] = cursor.get<uint64>();
                 agents.x[agent] = cursor.get<float>();
                 agents.y[agent] = cursor.get<float>();
                 for (AgentColumn& column : agents.state) {
                   column.values[agent] =
                       column.type == MemberType::real ? double{cursor.get<float>()} : cursor.get<int32>();
                 }
               });
  return agents;
}

}  // namespace stigmo::detail
