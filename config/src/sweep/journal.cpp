#include "sweep/journal.hpp"

#include <fmt/format.h>

#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo::detail {
namespace {

std::string journal_line(std::string_view line, uint64 key) {
  return fmt::format("{:016x} {}", checksum(line, key), line);
}

}  // namespace

std::string journal_lines(std::string_view lines, uint64 key) {
  std::string text;
  for_each_whole_line(lines, [&](std::string_view line) { text += journal_line(line, key); });
  return text;
}

void read_journal(const DiskFile& journal, uint64 key,
                  const std::function<void(std::string_view line)>& use) {
  const auto read_line = [&](std::string_view line) {
    if (line.starts_with("stigmo sweep journal") && line != journal_first_line && !line.ends_with(" 1\r\n")) {
      throw InputError{fmt::format("{} starts with {}: it needs a newer Stigmo", journal.path().string(),
                                   excerpt(line.substr(0, line.size() - 1)))};
    }
    const std::string_view row = line.substr(line.find(' ') + 1);
    if (line == journal_line(row, key)) use(row);
  };
  const int64 size = journal.size();
  std::string unread;
  for (int64 offset = 0; offset < size;) {
    // Each read at least doubles the unread text, which keeps the time linear however long a line is.
    const std::string more =
        journal.read(offset, std::min(std::max<int64>(1 << 16, std::ssize(unread)), size - offset));
    offset += std::ssize(more);
    unread += more;
    unread.erase(0, for_each_whole_line(unread, read_line));
  }
}

std::size_t for_each_whole_line(std::string_view text, const std::function<void(std::string_view)>& use) {
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1)
    use(text.substr(start, end + 1 - start));
  return start;
}

bool is_failed_row(std::string_view line) { return !line.ends_with(",\n"); }  // the last column is the error

void count_row(std::string_view line, SweepResult& result) {
  ++result.rows;
  if (is_failed_row(line)) ++result.failed;
}

}  // namespace stigmo::detail
