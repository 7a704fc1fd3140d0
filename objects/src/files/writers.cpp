#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <stigmo/objects/detail/writers.hpp>
#include <system_error>
#include <utility>

namespace stigmo::detail {

OutputFile::OutputFile(std::filesystem::path path) : path_{std::move(path)} {
  // Ranks on other hosts may share the folder and the process ID, so the name is claimed, not assumed.
  static std::atomic<unsigned> serial;
  do {
    partial_ = path_.parent_path() / fmt::format(".stigmo-{}-{}.partial", getpid(), serial++);
    file_ = std::fopen(partial_.c_str(), "wbxe");
  } while (file_ == nullptr && errno == EEXIST);
  if (file_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!partial_.empty()) std::remove(partial_.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0 || std::ferror(file_) != 0 || (fsync(fileno(file_)) != 0 && errno != EINVAL))
    fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (std::rename(partial_.c_str(), path_.c_str()) != 0) fail();
  partial_.clear();
}

void OutputFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  throw Error{fmt::format("cannot write {}: {}", path_.string(), reason)};
}

CsvLine& CsvLine::text(std::string_view value) {
  const std::size_t first = value.find_first_not_of(' ');
  const bool formula = first != value.npos && std::string_view{"=+-@\t\r"}.find(value[first]) != value.npos;
  if (!formula && value.find_first_of(",;\"\t\r\n") == value.npos) return add(value);
  std::string cell = formula ? "\"'" : "\"";
  for (const char c : value) cell.append(c == '"' ? 2 : 1, c);
  return add(cell + '"');
}

CsvLine& CsvLine::number(double value) { return add(fmt::format("{}", value)); }
CsvLine& CsvLine::number(float value) { return add(fmt::format("{}", value)); }
CsvLine& CsvLine::number(std::int64_t value) { return add(std::to_string(value)); }
CsvLine& CsvLine::number(std::uint64_t value) { return add(std::to_string(value)); }

CsvLine& CsvLine::add(std::string_view cell) {
  line_.append(cell).push_back(',');
  return *this;
}

std::string CsvLine::finish() {
  if (!line_.empty()) line_.pop_back();
  return std::exchange(line_, {}) + '\n';
}

}  // namespace stigmo::detail
