#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stigmo/objects/detail/wording.hpp>
#include <string>
#include <string_view>

struct gzFile_s;

namespace stigmo::detail {

/// A file's bytes, unpacked if it is gzipped. Every failure is an InputError that names the file.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  /// Fills `bytes` and returns their count, which is below `count` only at the end of the file.
  std::size_t read(void* bytes, std::size_t count);
  /// The first bytes of the file, a few hundred at most, regardless of how much has been read.
  std::string_view opening() const { return opening_; }
  /// An upper bound on the unpacked size, so that a header which promises more can be refused at once.
  double max_bytes() const { return max_bytes_; }
  /// Whether it is a regular file that is not gzipped, which can also be read at any offset.
  bool is_plain() const { return is_plain_; }
  const std::filesystem::path& path() const { return path_; }

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::size_t unpack(char* bytes, std::size_t count);

  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string opening_;
  std::size_t opening_read_ = 0;
  double max_bytes_ = 0;
  bool is_plain_ = false;
};

struct Line {
  std::string text;
  std::int64_t number = 0;  ///< from 1
};

/// A text file's lines as UTF-8, from UTF-8, UTF-16 or Latin-1, with any kind of line end.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{256} << 20;

  explicit LineReader(InputFile& file);

  /// False at the end of the file. Markdown's code fences read as empty lines.
  bool next(Line& line);

 private:
  enum class Encoding { bytes, utf16_little, utf16_big };

  bool refill();
  void decode_utf16();

  InputFile& file_;
  Encoding encoding_ = Encoding::bytes;
  std::string chunk_;
  std::size_t position_ = 0;
  std::int64_t lines_ = 0;
  bool after_return_ = false;
};

}  // namespace stigmo::detail
