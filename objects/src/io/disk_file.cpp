#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/disk_file.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <system_error>

namespace stigmo::detail {
namespace {

/// Calls pread or pwrite until every byte has moved. False, with errno set, if that cannot be.
template <class Byte, class Call>
bool move_all_bytes(Call call, int descriptor, int64 offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t moved = call(descriptor, bytes.data(), bytes.size(), offset);
    if (moved == 0) errno = ENODATA;
    if (moved <= 0 && errno != EINTR) return false;
    if (moved <= 0) continue;
    bytes = bytes.subspan(moved);
    offset += moved;
  }
  return true;
}

bool is_name_of(const std::filesystem::path& path, int descriptor) {
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

/// Returns when the names in the folder that holds `file` are on the disk, where the system can say.
void flush_folder_of(const std::filesystem::path& file) {
  const int folder = open(folder_of(file).c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

DiskFile::DiskFile(std::filesystem::path path, Mode mode, const std::filesystem::path& title, int flags)
    : path_{std::move(path)},
      title_{shortened((title.empty() ? path_ : title).native())},
      mode_{mode},
      // Without O_NONBLOCK a named pipe would wait here for its other end.
      descriptor_{open(path_.c_str(), O_CLOEXEC | O_NONBLOCK | flags, 0666)} {
  if (descriptor_ < 0 && errno != EEXIST) fail();
}

DiskFile::DiskFile(std::filesystem::path path, Mode mode, const std::filesystem::path& title)
    : DiskFile{std::move(path), mode, title, mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT} {}

std::unique_ptr<DiskFile> DiskFile::create(std::filesystem::path path, const std::filesystem::path& title) {
  std::unique_ptr<DiskFile> file{
      new DiskFile{std::move(path), Mode::update, title, O_RDWR | O_CREAT | O_EXCL}};
  return file->descriptor_ < 0 ? nullptr : std::move(file);
}

DiskFile::~DiskFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64 DiskFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  if (S_ISREG(status.st_mode)) return status.st_size;
  errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
  fail();
}

std::string DiskFile::read(int64 offset, int64 count) const {
  std::string bytes(count, '\0');
  if (!move_all_bytes(pread, descriptor_, offset, std::span<char>{bytes})) fail();
  return bytes;
}

void DiskFile::write(int64 offset, std::span<const char> bytes) const {
  if (!move_all_bytes(pwrite, descriptor_, offset, bytes)) fail();
}

void DiskFile::resize(int64 bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) fail();
}

void DiskFile::flush() const {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
}

void DiskFile::drop_cache() const { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

void DiskFile::move_to(const std::filesystem::path& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) fail();
  path_ = path;
  flush_folder_of(path);
}

bool DiskFile::has_its_name() const { return is_name_of(path_, descriptor_); }

bool DiskFile::has_hard_links() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  return status.st_nlink > 1;
}

bool DiskFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  return has_its_name();
}

void DiskFile::unlock() const { flock(descriptor_, LOCK_UN); }

void DiskFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  if (mode_ == Mode::read) throw InputError{fmt::format("cannot read {}: {}", title_, reason)};
  throw Error{fmt::format("cannot write {}: {}", title_, reason)};
}

void remove_if_unlocked(const std::filesystem::path& path, bool even_without_locks) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const bool is_free =
      flock(descriptor, LOCK_EX | LOCK_NB) == 0 || (errno != EWOULDBLOCK && even_without_locks);
  if (is_free && is_name_of(path, descriptor)) unlink(path.c_str());
  close(descriptor);
}

std::filesystem::path folder_of(const std::filesystem::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

}  // namespace stigmo::detail
