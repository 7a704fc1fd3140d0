#include "checkpoint/header.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <stigmo/engine/detail/bytes.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/checksum.hpp>

namespace stigmo::detail {
namespace {

/// The first byte is not ASCII and the last is a line feed, so that a transfer in text mode is detected.
constexpr std::array<char, 8> checkpoint_magic{'\x89', 'S', 'T', 'I', 'G', 'M', 'O', '\n'};

struct Preamble {
  std::array<char, 8> magic;
  uint64 version;
  uint64 header_bytes;
  uint64 header_checksum;

  bool operator==(const Preamble&) const = default;
};
static_assert(sizeof(Preamble) == preamble_bytes);

int64 next_segment_after(int64 end) { return (end + preamble_bytes - 1) / preamble_bytes * preamble_bytes; }

struct HeaderEncoder {
  template <class Number>
  void number(Number value) {
    bytes += value_to_bytes(static_cast<uint64>(value));
  }
  void text(const std::string& value) {
    number(value.size());
    bytes += value;
  }
  template <class Items, class Each>
  void list(const Items& items, Each each) {
    number(items.size());
    for (const auto& item : items) each(item);
  }

  std::string& bytes;
};

struct HeaderDecoder {
  template <class Number>
  void number(Number& value) {
    const auto word = value_from_bytes<uint64>(take(sizeof(uint64)));
    if constexpr (std::is_same_v<Number, MemberType>) require(word <= static_cast<uint64>(MemberType::flag));
    value = static_cast<Number>(word);
    require(static_cast<uint64>(value) == word);
  }
  void text(std::string& value) { value = take(length()); }
  template <class Item, class Each>
  void list(std::vector<Item>& items, Each each) {
    for (uint64 left = length(); left > 0; --left) each(items.emplace_back());
  }
  template <class Each>
  void list(CheckpointNotes& notes, Each each) {
    std::vector<std::pair<std::string, std::string>> pairs;
    list(pairs, each);
    for (auto& pair : pairs) notes.insert(std::move(pair));
  }

  uint64 length() {
    uint64 count = 0;
    number(count);
    return count;
  }
  std::string_view take(uint64 count) {
    require(count <= rest.size());
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  void require(bool holds) const {
    if (!holds) refuse_as_damaged(file, "its header makes no sense");
  }

  const std::filesystem::path& file;
  std::string_view rest;
};

/// The header's layout, for both encoding and decoding.
template <class Coder, class Header>
void code_header(Coder& coder, Header& header, uint64 version) {
  coder.number(header.steps);
  coder.number(header.stopped);
  coder.number(header.width);
  coder.number(header.height);
  if (version >= volume_version) coder.number(header.depth);
  coder.list(header.fields, [&](auto& name) { coder.text(name); });
  coder.list(header.populations, [&](auto& population) {
    coder.text(population.name);
    coder.number(population.count);
    coder.number(population.next_id);
    coder.list(population.counters, [&](auto& counter) {
      coder.text(counter.name);
      coder.number(counter.value);
    });
    coder.list(population.columns, [&](auto& column) {
      coder.text(column.name);
      coder.number(column.type);
    });
  });
  coder.list(header.notes, [&](auto& note) {
    coder.text(note.first);
    coder.text(note.second);
  });
}

/// Sets the segment's end to -1 if no file can have these sizes.
void lay_out_sections(const CheckpointHeader& header, CheckpointSegment& segment) {
  const uint64 key = value_from_bytes<Preamble>(segment.opening).header_checksum;
  int64& end = segment.end = segment.start + std::ssize(segment.opening);
  const auto add = [&](int64 words, int64 count) {
    const CheckpointSection section{end, words * 4, count, key};
    const bool fits =
        end >= 0 && words > 0 && count >= 0 && count <= (INT64_MAX - end) / section.record_bytes();
    end = fits ? section.offset_of(count) : -1;
    segment.sections.push_back(section);
  };
  for (std::size_t field = 0; field < header.fields.size(); ++field)
    add(header.width, int64{header.height} * max(header.depth, 1));
  for (const auto& population : header.populations)
    add((header.depth == 0 ? 4 : 5) + std::ssize(population.columns), population.count);
}

/// Bytes beyond the end of the file read as zeros.
Preamble read_preamble(const DiskFile& file, int64 start, int64 size) {
  std::string bytes = file.read(start, std::clamp<int64>(size - start, 0, preamble_bytes));
  bytes.resize(preamble_bytes);
  return value_from_bytes<Preamble>(bytes);
}

void check_kind_of_file(const DiskFile& file, const Preamble& preamble, int64 size) {
  if (preamble.magic != checkpoint_magic) {
    throw InputError{fmt::format("{} is not a Stigmo checkpoint, or is damaged: {}", file.path().string(),
                                 size == 0 ? "it is empty" : "it does not start as one does")};
  }
  if (preamble.version > volume_version) {
    throw InputError{
        fmt::format("{} is a checkpoint of version {}, and this Stigmo reads up to version {}: "
                    "it is damaged, or needs a newer Stigmo",
                    file.path().string(), preamble.version, volume_version)};
  }
}

/// Returns nothing if the file ends within the header.
std::optional<CheckpointSegment> read_segment(const DiskFile& file, const Preamble& preamble, int64 start,
                                              int64 size, CheckpointHeader& header) {
  const int64 available = size - start - preamble_bytes;
  if (available < 0 || preamble.header_bytes > static_cast<uint64>(available)) return {};
  const std::string body = file.read(start + preamble_bytes, static_cast<int64>(preamble.header_bytes));
  if (preamble.magic != checkpoint_magic || checksum(body, preamble.version) != preamble.header_checksum)
    refuse_as_damaged(file.path(), "its header does not match its checksum");
  return decode_header(value_to_bytes(preamble) + body, header, file.path(), start);
}

/// Advances `segment` and `header` to the last complete segment.
void read_appended_segments(const DiskFile& file, int64 size, CheckpointSegment& segment,
                            CheckpointHeader& header) {
  while (true) {
    const int64 start = next_segment_after(segment.end);
    const Preamble preamble = read_preamble(file, start, size);
    if (preamble == Preamble{}) return;  // the file's end, or a save that did not finish
    CheckpointHeader later;
    std::optional<CheckpointSegment> next = read_segment(file, preamble, start, size, later);
    if (!next || next->end > size) {
      return log(LogLevel::warning,
                 fmt::format("the checkpoint {} is cut short; the last whole state in it is that of step {}",
                             file.path().string(), header.steps));
    }
    for (const auto& [name, text] : later.notes) header.notes[name] += text;
    later.notes = std::move(header.notes);
    header = std::move(later);
    segment = std::move(*next);
  }
}

}  // namespace

void refuse_as_damaged(const std::filesystem::path& file, const std::string& cause) {
  throw InputError{fmt::format("the checkpoint {} is damaged: {}", file.string(), cause)};
}

bool starts_as_checkpoint(const DiskFile& file) {
  const int64 size = file.size();
  return size == 0 || read_preamble(file, 0, size).magic == checkpoint_magic;
}

CheckpointSegment encode_header(const CheckpointHeader& header, bool is_appendable, int64 file_bytes) {
  const uint64 version = header.depth != 0 ? volume_version
                         : is_appendable   ? appendable_version
                                           : whole_version;
  CheckpointSegment segment{.start = next_segment_after(file_bytes),
                            .opening = std::string(preamble_bytes, 0)};
  HeaderEncoder encoder{segment.opening};
  code_header(encoder, header, version);
  const std::span<const char> body = std::span{segment.opening}.subspan(preamble_bytes);
  const Preamble preamble{checkpoint_magic, version, body.size(), checksum(body, version)};
  std::memcpy(segment.opening.data(), &preamble, sizeof preamble);
  lay_out_sections(header, segment);
  return segment;
}

CheckpointSegment decode_header(std::string opening, CheckpointHeader& header,
                                const std::filesystem::path& file, int64 start) {
  CheckpointSegment segment{.start = start, .opening = std::move(opening)};
  HeaderDecoder decoder{file, std::string_view{segment.opening}.substr(preamble_bytes)};
  code_header(decoder, header, value_from_bytes<Preamble>(segment.opening).version);
  lay_out_sections(header, segment);
  decoder.require(decoder.rest.empty() && segment.end >= 0);
  return segment;
}

CheckpointSegment read_header(const DiskFile& file, CheckpointHeader& header) {
  const int64 size = file.size();
  const Preamble preamble = read_preamble(file, 0, size);
  check_kind_of_file(file, preamble, size);
  std::optional<CheckpointSegment> segment = read_segment(file, preamble, 0, size, header);
  if (!segment) refuse_as_damaged(file.path(), "it is cut short within its header");
  const bool is_appendable = preamble.version >= appendable_version;
  if (size < segment->end || (size > segment->end && !is_appendable)) {
    refuse_as_damaged(file.path(),
                      fmt::format("it is {}, with {} bytes in place of {}",
                                  size < segment->end ? "cut short" : "too long", size, segment->end));
  }
  if (is_appendable) read_appended_segments(file, size, *segment, header);
  return std::move(*segment);
}

}  // namespace stigmo::detail
