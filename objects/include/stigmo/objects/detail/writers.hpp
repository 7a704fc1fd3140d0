// Files that appear whole or not at all, written a piece at a time.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/files.hpp>
#include <string>
#include <string_view>

namespace stigmo::detail {

/// Collects bytes in a hidden file beside `path`, which `commit` renames and the destructor otherwise
/// removes. Every failure is an Error that names `path` and the system's reason.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span{text})); }
  /// Flushes to the disk, then replaces `path`.
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path partial_;
  std::FILE* file_ = nullptr;
};

/// What a .npy file of float32 holds before its rows.
std::string npy_header(MapSize size);

/// Builds the lines of a CSV file.
class CsvLine {
 public:
  /// Stays text in a spreadsheet, whatever it starts with.
  CsvLine& text(std::string_view value);
  /// In the fewest digits that read back as the same value.
  CsvLine& number(double value);
  CsvLine& number(float value);
  CsvLine& number(std::int64_t value);
  CsvLine& number(std::uint64_t value);
  /// Returns the line with its end, and starts another.
  std::string finish();

 private:
  CsvLine& add(std::string_view cell);

  std::string line_;
};

template <class T>
void check_raster(const Raster<T>& raster) {
  if (raster.width < 1 || raster.height < 1 ||
      std::ssize(raster.cells) != std::int64_t{raster.width} * raster.height) {
    throw InputError{"a raster of " + std::to_string(raster.width) + " x " + std::to_string(raster.height) +
                     " cannot have " + std::to_string(raster.cells.size()) + " cells"};
  }
}

}  // namespace stigmo::detail
