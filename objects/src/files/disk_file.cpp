#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/disk_file.hpp>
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

}  // namespace

DiskFile::DiskFile(std::filesystem::path path, Mode mode, const std::filesystem::path& title)
    : path_{std::move(path)},
      title_{title.empty() ? path_ : title},
      mode_{mode},
      // Without O_NONBLOCK a named pipe would wait here for its other end.
      descriptor_{open(path_.c_str(),
                       O_CLOEXEC | O_NONBLOCK | (mode == Mode::read ? O_RDONLY : O_RDWR | O_CREAT), 0666)} {
  if (descriptor_ < 0) fail();
}

DiskFile::~DiskFile() { close(descriptor_); }

int64 DiskFile::size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail();
  if (S_ISREG(status.st_mode)) return status.st_size;
  errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
  fail();
}

void DiskFile::read(int64 offset, std::span<char> bytes) const {
  if (!move_all_bytes(pread, descriptor_, offset, bytes)) fail();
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

void DiskFile::move_to(const std::filesystem::path& path) {
  if (std::rename(path_.c_str(), path.c_str()) != 0) fail();
  path_ = path;
  flush_folder_of(path);
}

bool DiskFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  struct stat opened{};
  struct stat named{};
  return fstat(descriptor_, &opened) == 0 && stat(path_.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

void DiskFile::fail() const {
  const std::string reason = std::generic_category().message(errno);
  if (mode_ == Mode::read) throw InputError{fmt::format("cannot read {}: {}", title_, reason)};
  throw Error{fmt::format("cannot write {}: {}", title_, reason)};
}

void flush_folder_of(const std::filesystem::path& file) {
  const int folder = open(file.has_parent_path() ? file.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace stigmo::detail
