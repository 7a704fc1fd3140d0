// Files that appear whole or not at all, written a piece at a time.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/disk_file.hpp>
#include <stigmo/objects/files.hpp>
#include <string>
#include <string_view>

namespace stigmo::detail {

/// Replaces a file atomically. Bytes collect in a hidden partial file beside `path`, which `commit` renames
/// and the destructor otherwise removes. The partial file stays locked meanwhile. An unlocked partial file
/// was therefore left by a killed process, and the next writer of `path` removes it.
///
/// Every failure is an Error that names `path` and the system's reason.
class OutputFile {
 public:
  /// With `several`, the last writer to commit wins. With `one`, a second writer's constructor throws.
  enum class Writers { several, one };

  explicit OutputFile(std::filesystem::path path, Writers writers = Writers::several);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes) {
    write(std::string_view{reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  /// For writing at offsets, in place of `write`.
  const DiskFile& partial() const { return *partial_; }
  /// Flushes to the disk, then replaces `path`. Returns the file, still open and locked.
  std::unique_ptr<DiskFile> commit();

 private:
  void write_through(std::string_view bytes);

  std::filesystem::path path_;
  std::unique_ptr<DiskFile> partial_;
  std::string buffer_;
  int64 written_ = 0;
};

/// Writes a whole file through an OutputFile, and returns what its `commit` does.
std::unique_ptr<DiskFile> replace_file(const std::filesystem::path& path, std::string_view bytes);

/// Removes the partial files that killed processes left in a folder, whichever files they were to become.
void remove_abandoned_files(const std::filesystem::path& folder);

/// The header of a .npy file of float32.
std::string npy_header(MapSize size);

/// Builds the lines of a CSV file.
class CsvLine {
 public:
  /// Adds a cell that a spreadsheet reads as text, even if it starts like a formula.
  CsvLine& text(std::string_view value);
  /// In the fewest digits that read back as the same value.
  CsvLine& number(double value);
  CsvLine& number(float value);
  CsvLine& number(std::int64_t value);
  CsvLine& number(std::uint64_t value);
  /// Returns the line with its newline, and starts another.
  std::string finish();

 private:
  CsvLine& add(std::string_view cell);

  std::string line_;
};

template <class T>
void check_raster(const Raster<T>& raster) {
  if (raster.width < 1 || raster.height < 1 || raster.depth < 0 ||
      static_cast<double>(raster.cells.size()) != 1.0 * raster.width * raster.height * max(raster.depth, 1)) {
    throw InputError{"a raster of " + std::to_string(raster.width) + " x " + std::to_string(raster.height) +
                     (raster.depth == 0 ? "" : " x " + std::to_string(raster.depth)) + " cannot have " +
                     std::to_string(raster.cells.size()) + " cells"};
  }
}

}  // namespace stigmo::detail
