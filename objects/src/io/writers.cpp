#include <fmt/format.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/writers.hpp>
#include <system_error>
#include <utility>

namespace stigmo::detail {
namespace {

constexpr std::string_view partial_prefix = ".stigmo-";
constexpr std::string_view partial_suffix = ".partial";
constexpr std::size_t output_buffer_bytes = 1 << 16;

/// Creates and locks a partial file. Returns null if a live process is using the name.
std::unique_ptr<DiskFile> claim_partial(const std::filesystem::path& name,
                                        const std::filesystem::path& target, bool even_without_locks) {
  const std::filesystem::path path = target.parent_path() / name;
  std::unique_ptr<DiskFile> file = DiskFile::create(path, target);
  if (!file) {
    remove_if_unlocked(path, even_without_locks);
    file = DiskFile::create(path, target);
  }
  return file && file->try_lock() ? std::move(file) : nullptr;
}

/// Release 0.1.0 did not lock its partial files, and named them ".stigmo-PID-N.partial".
bool names_live_process(std::string_view name) {
  name.remove_prefix(partial_prefix.size());
  pid_t process = 0;
  const char* const end = std::from_chars(name.data(), name.data() + name.size(), process).ptr;
  return process > 0 && *end == '-' && (kill(process, 0) == 0 || errno == EPERM);
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path, Writers writers) : path_{std::move(path)} {
  const std::string name = path_.filename();
  if (writers == Writers::one) {
    partial_ = claim_partial(fmt::format(".{}{}", name, partial_suffix), path_, true);
    if (!partial_) throw Error{fmt::format("cannot write {}: another run is writing it now", path_.string())};
  }
  // A hash stands for the name, which may already be as long as a name can be.
  for (int writer = 0; !partial_; ++writer) {
    partial_ = claim_partial(
        fmt::format("{}{:016x}.{}{}", partial_prefix, checksum(name), writer, partial_suffix), path_, false);
  }
}

OutputFile::~OutputFile() {
  if (partial_ && partial_->has_its_name()) std::remove(partial_->path().c_str());
}

void OutputFile::write(std::string_view text) {
  if (buffer_.size() + text.size() <= output_buffer_bytes) {
    buffer_ += text;
    return;
  }
  write_through(std::exchange(buffer_, {}));
  write_through(text);
}

void OutputFile::write_through(std::string_view bytes) {
  partial_->write(written_, bytes);
  written_ += std::ssize(bytes);
}

std::unique_ptr<DiskFile> OutputFile::commit() {
  write_through(std::exchange(buffer_, {}));
  partial_->flush();
  // Where locks do not reach other hosts, the name may by now be that of another writer's unfinished file.
  if (!partial_->has_its_name()) {
    throw Error{fmt::format("cannot write {}: another process has removed {}", path_.string(),
                            partial_->path().string())};
  }
  partial_->move_to(path_);
  return std::move(partial_);
}

std::unique_ptr<DiskFile> replace_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file{path};
  file.write(bytes);
  return file.commit();
}

void remove_abandoned_files(const std::filesystem::path& folder) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry{folder, error}, end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(partial_prefix) && name.ends_with(partial_suffix) && !names_live_process(name))
      remove_if_unlocked(entry->path());
  }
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
