// One image of a TIFF file, through libtiff: its tags, and its samples as numbers.
#pragma once

#include <tiffio.h>

#include <cstdlib>
#include <optional>
#include <stigmo/kernels/portable.hpp>
#include <stigmo/objects/detail/input_file.hpp>
#include <vector>

#include "io/samples.hpp"

namespace stigmo::detail {

/// libtiff reads at any offset, so a gzipped file or a pipe is first copied to memory.
class SeekableFile {
 public:
  explicit SeekableFile(InputFile& file);

  const InputFile& input() const { return input_; }
  int descriptor() const { return fileno(stream_.get()); }

 private:
  const InputFile& input_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

class TiffImage {
 public:
  /// Opens the file's first image.
  explicit TiffImage(const SeekableFile& file);
  TiffImage(const TiffImage&) = delete;
  TiffImage& operator=(const TiffImage&) = delete;

  /// Moves to the file's next image. False if there is none.
  bool next_image();
  /// Moves back to the first.
  void rewind();

  /// The type must be the one that libtiff gives this tag. An absent tag has its default, or else 0.
  template <class T>
  T number(uint32 tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }
  /// For a tag of text or of an array, which libtiff need not know. An array's text is empty.
  std::optional<std::string> text(uint32 tag) const;
  TIFF* handle() const { return tiff_.get(); }

  /// Checks how the samples are stored. Call it for each image, before `load_row`. Sparse files may leave
  /// blocks out.
  void prepare(bool may_be_sparse);
  /// Decodes the strip or the tiles that hold row `y`, unless it has them.
  void load_row(uint32 y);
  /// A sample of the loaded row, or nothing where the file leaves its block out.
  std::optional<double> sample(uint32 x, uint32 channel) const;

 private:
  using DecodedBlock = std::unique_ptr<char, decltype([](char* bytes) { std::free(bytes); })>;

  DecodedBlock read_block(uint32 x, uint32 y, uint16_t plane);
  [[noreturn]] void fail() const;

  const InputFile& file_;
  std::string error_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};

  bool may_be_sparse_ = false;
  uint32 bits_ = 0;
  bool is_signed_ = false;
  SampleDecoder decode_ = nullptr;  ///< null for integers that are packed into bits
  uint32 planes_ = 1;
  uint32 channels_in_plane_ = 1;
  uint32 block_width_ = 0;
  uint32 block_height_ = 0;
  int64 block_bytes_ = 0;
  int64 row_bytes_ = 0;
  uint32 row_ = 0;
  std::vector<DecodedBlock> blocks_;  ///< from left to right, with the planes of each together
};

}  // namespace stigmo::detail
