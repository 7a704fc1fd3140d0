// A library for LD_PRELOAD that makes each process a host of its own, with a page cache like that of an NFS
// client, for the files under the folder that INCOHERENT_FOLDER names.
//
// - A file's length is learned when the file is opened, and from then on only from the process's own writes.
// - A page is fetched once. A page beyond the known length is not fetched, and starts as zeros.
// - fsync and close write changed pages back whole, and so undo what other processes wrote into them.
//
// With INCOHERENT_LOSES_PAGE=N, the server acknowledges page N of each file and stores zeros in its place.
#undef _FORTIFY_SOURCE  // which would define some of these functions inline

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>

namespace {

constexpr off_t page_bytes = 4096;

struct Page {
  std::array<char, page_bytes> bytes{};
  bool is_changed = false;
};

class CachedFile {
 public:
  CachedFile(int descriptor, off_t length) : descriptor_{descriptor}, length_{length} {}

  void write(const char* bytes, off_t count, off_t offset) {
    for (off_t at = offset; at < offset + count; ++at) {
      Page& page = page_at(at);
      page.bytes[at % page_bytes] = bytes[at - offset];
      page.is_changed = true;
    }
    length_ = std::max(length_, offset + count);
  }

  off_t read(char* bytes, off_t count, off_t offset) {
    count = std::clamp<off_t>(length_ - offset, 0, count);
    for (off_t at = offset; at < offset + count; ++at)
      bytes[at - offset] = page_at(at).bytes[at % page_bytes];
    return count;
  }

  void write_back() {
    const char* const lost = std::getenv("INCOHERENT_LOSES_PAGE");
    for (auto& [number, page] : pages_) {
      if (!page.is_changed) continue;
      const Page stored = lost != nullptr && number == std::strtol(lost, nullptr, 10) ? Page{} : page;
      const off_t start = number * page_bytes;
      syscall(SYS_pwrite64, descriptor_, stored.bytes.data(), std::min(page_bytes, length_ - start), start);
      page.is_changed = false;
    }
  }

  void drop_unchanged_pages() {
    std::erase_if(pages_, [](const auto& entry) { return !entry.second.is_changed; });
  }

 private:
  Page& page_at(off_t offset) {
    const auto [entry, is_new] = pages_.try_emplace(offset / page_bytes);
    const off_t start = entry->first * page_bytes;
    if (is_new && start < length_)
      syscall(SYS_pread64, descriptor_, entry->second.bytes.data(), page_bytes, start);
    return entry->second;
  }

  int descriptor_;
  off_t length_;
  std::map<off_t, Page> pages_;
};

/// Never destroyed, since files are also closed while the process exits.
struct Cache {
  std::recursive_mutex mutex;
  std::map<int, CachedFile> files;
};
Cache& cache() {
  static auto* const only = new Cache;
  return *only;
}

/// Null for a file elsewhere.
CachedFile* cached(int descriptor) {
  const auto known = cache().files.find(descriptor);
  return known == cache().files.end() ? nullptr : &known->second;
}

void start_caching(int descriptor) {
  const char* const folder = std::getenv("INCOHERENT_FOLDER");
  std::error_code error;
  const std::string path =
      std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), error);
  struct stat status{};
  if (folder == nullptr || !path.starts_with(folder) || fstat(descriptor, &status) != 0) return;
  const std::lock_guard lock{cache().mutex};
  cache().files.insert_or_assign(descriptor, CachedFile{descriptor, status.st_size});
}

/// Calls `act` if the file is cached.
template <class Act>
void if_cached(int descriptor, Act act) {
  const std::lock_guard lock{cache().mutex};
  if (CachedFile* const file = cached(descriptor)) act(*file);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  va_end(more);
  const auto descriptor = static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  if (descriptor >= 0) start_caching(descriptor);
  return descriptor;
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  const std::lock_guard lock{cache().mutex};
  CachedFile* const file = cached(descriptor);
  if (file == nullptr) return syscall(SYS_pwrite64, descriptor, bytes, count, offset);
  file->write(static_cast<const char*>(bytes), static_cast<off_t>(count), offset);
  return static_cast<ssize_t>(count);
}

ssize_t pread(int descriptor, void* bytes, size_t count, off_t offset) {
  const std::lock_guard lock{cache().mutex};
  CachedFile* const file = cached(descriptor);
  if (file == nullptr) return syscall(SYS_pread64, descriptor, bytes, count, offset);
  return file->read(static_cast<char*>(bytes), static_cast<off_t>(count), offset);
}

int fsync(int descriptor) {
  if_cached(descriptor, [](CachedFile& file) { file.write_back(); });
  return 0;
}

int posix_fadvise(int descriptor, off_t /*offset*/, off_t /*count*/, int advice) noexcept {
  if (advice == POSIX_FADV_DONTNEED)
    if_cached(descriptor, [](CachedFile& file) { file.drop_unchanged_pages(); });
  return 0;
}

int close(int descriptor) {
  if_cached(descriptor, [&](CachedFile& file) {
    file.write_back();
    cache().files.erase(descriptor);
  });
  return static_cast<int>(syscall(SYS_close, descriptor));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
