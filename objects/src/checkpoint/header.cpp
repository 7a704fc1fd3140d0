#include "header.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <stigmo/objects/detail/checksum.hpp>

namespace stigmo::detail {
namespace {

/// The first byte is not ASCII and the last a line feed, so that a transfer as text shows.
constexpr std::array<char, 8> checkpoint_magic{'\x89', 'S', 'T', 'I', 'G', 'M', 'O', '\n'};
constexpr uint64 checkpoint_version = 1;

struct Preamble {
  std::array<char, 8> magic;
  uint64 version;
  uint64 header_bytes;
  uint64 header_checksum;
};

struct HeaderEncoder {
  template <class Number>
  void number(Number value) {
    const auto word = static_cast<uint64>(value);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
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
    uint64 word = 0;
    std::memcpy(&word, take(sizeof word).data(), sizeof word);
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

  const DiskFile& file;
  std::string_view rest;
};

/// The header's layout, for both directions.
template <class Coder, class Header>
void code_header(Coder& coder, Header& header) {
  coder.number(header.steps);
  coder.number(header.stopped);
  coder.number(header.width);
  coder.number(header.height);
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

/// Sets `end` to the file's length, or to -1 if no file can have these sizes.
std::vector<CheckpointSection> lay_out_sections(const CheckpointHeader& header, const Preamble& preamble,
                                                int64& end) {
  std::vector<CheckpointSection> sections;
  end = static_cast<int64>(sizeof preamble + preamble.header_bytes);
  const auto add = [&](int64 words, int64 count) {
    const CheckpointSection section{end, words * 4, count, preamble.header_checksum};
    const bool fits =
        end >= 0 && words > 0 && count >= 0 && count <= (INT64_MAX - end) / section.record_bytes();
    end = fits ? section.offset_of(count) : -1;
    sections.push_back(section);
  };
  for (std::size_t field = 0; field < header.fields.size(); ++field) add(header.width, header.height);
  for (const auto& population : header.populations) add(4 + std::ssize(population.columns), population.count);
  return sections;
}

Preamble read_preamble(const DiskFile& file) {
  Preamble preamble{};
  const auto size = static_cast<uint64>(file.size());
  file.read(0, {reinterpret_cast<char*>(&preamble), std::min<std::size_t>(size, sizeof preamble)});
  if (preamble.magic != checkpoint_magic) {
    throw InputError{fmt::format("{} is not a Stigmo checkpoint, or is damaged: {}", file.path().string(),
                                 size == 0 ? "it is empty" : "it does not start as one does")};
  }
  if (preamble.version > checkpoint_version) {
    throw InputError{
        fmt::format("{} is a checkpoint of version {}, and this Stigmo reads up to version {}: "
                    "it is damaged, or needs a newer Stigmo",
                    file.path().string(), preamble.version, checkpoint_version)};
  }
  if (size < sizeof preamble || preamble.header_bytes > size - sizeof preamble)
    refuse_as_damaged(file, "it is cut short within its header");
  return preamble;
}

}  // namespace

void refuse_as_damaged(const DiskFile& file, const std::string& cause) {
  throw InputError{fmt::format("the checkpoint {} is damaged: {}", file.path().string(), cause)};
}

std::vector<CheckpointSection> encode_header(const CheckpointHeader& header, std::string& bytes) {
  bytes.assign(sizeof(Preamble), '\0');
  HeaderEncoder encoder{bytes};
  code_header(encoder, header);
  const std::span<const char> body = std::span{bytes}.subspan(sizeof(Preamble));
  const Preamble preamble{checkpoint_magic, checkpoint_version, body.size(),
                          checksum(body, checkpoint_version)};
  std::memcpy(bytes.data(), &preamble, sizeof preamble);
  int64 end = 0;
  return lay_out_sections(header, preamble, end);
}

std::vector<CheckpointSection> read_header(const DiskFile& file, CheckpointHeader& header) {
  const Preamble preamble = read_preamble(file);
  std::string body(preamble.header_bytes, '\0');
  file.read(sizeof preamble, body);
  if (checksum(body, preamble.version) != preamble.header_checksum)
    refuse_as_damaged(file, "its header does not match its checksum");

  HeaderDecoder decoder{file, body};
  code_header(decoder, header);
  int64 end = 0;
  auto sections = lay_out_sections(header, preamble, end);
  decoder.require(decoder.rest.empty() && end >= 0);
  if (const int64 size = file.size(); size != end) {
    refuse_as_damaged(file, fmt::format("it is {}, with {} bytes in place of {}",
                                        size < end ? "cut short" : "too long", size, end));
  }
  return sections;
}

}  // namespace stigmo::detail
