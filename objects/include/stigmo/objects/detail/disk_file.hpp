#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stigmo/kernels/portable.hpp>
#include <string>

namespace stigmo::detail {

/// A file that is read and written at offsets, with no buffer. Errors name the file and the system's reason.
/// They are InputError for a file that was opened to read, and otherwise Error.
class DiskFile {
 public:
  enum class Mode { read, update };

  /// Mode::update creates the file if it is missing. Messages name the file by `title`, or else by its path.
  DiskFile(std::filesystem::path path, Mode mode, const std::filesystem::path& title = {});
  /// Creates a new file in Mode::update. Returns null if the name exists.
  static std::unique_ptr<DiskFile> create(std::filesystem::path path, const std::filesystem::path& title);
  DiskFile(const DiskFile&) = delete;
  DiskFile& operator=(const DiskFile&) = delete;
  ~DiskFile();

  const std::filesystem::path& path() const { return path_; }
  int64 size() const;
  /// Throws if the file ends first.
  std::string read(int64 offset, int64 count) const;
  std::string read_all() const { return read(0, size()); }
  void write(int64 offset, std::span<const char> bytes) const;
  void resize(int64 bytes) const;
  /// Returns when what has been written is on the disk.
  void flush() const;
  /// Makes later reads of what has been flushed come from the disk or the file server, and not from memory.
  void drop_cache() const;
  /// Renames the file, and returns when the new name is on the disk.
  void move_to(const std::filesystem::path& path);

  /// Whether `path` still names this file, which another process may have moved or replaced.
  bool has_its_name() const;
  bool has_hard_links() const;

  /// Takes an advisory lock until this object is destroyed or the process dies. Returns false if someone else
  /// holds the lock, or has just moved the file away. Returns true on a file system without locks.
  bool try_lock() const;
  void unlock() const;

 private:
  DiskFile(std::filesystem::path path, Mode mode, const std::filesystem::path& title, int flags);
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::string title_;
  Mode mode_;
  int descriptor_;
};

/// Removes a file unless a process holds its lock. On a file system that has no locks, the file is removed
/// only if `even_without_locks` is set.
void remove_if_unlocked(const std::filesystem::path& path, bool even_without_locks = false);

/// The folder that holds `file`, which is "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& file);

}  // namespace stigmo::detail
