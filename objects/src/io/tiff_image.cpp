#include "io/tiff_image.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <stigmo/engine/detail/host.hpp>
#include <system_error>

namespace stigmo::detail {
namespace {

[[noreturn]] void refuse_for_errno(const InputFile& file) {
  file.refuse("cannot be read: " + std::generic_category().message(errno));
}

/// Keeps libtiff's last error in `error`, and drops its warnings, which are mostly about GeoTIFF's tags.
/// Before version 4.5, libtiff has only handlers for the whole process, so there it prints both.
TIFF* open_tiff(int descriptor, [[maybe_unused]] std::string& error) {
  // With "m" the file is not mapped, so cutting it short meanwhile cannot kill the process.
  constexpr const char* mode = "rm";
#if TIFFLIB_VERSION >= 20221213
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options{TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree};
  if (!options) throw std::bad_alloc{};
  const auto keep = [](TIFF*, void* kept, const char*, const char* format, va_list arguments) {
    if (kept == nullptr) return 1;
    char message[200];
    std::vsnprintf(message, sizeof message, format, arguments);
    *static_cast<std::string*>(kept) = message;
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep, &error);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), static_cast<tmsize_t>(host_memory_bytes()));
  return TIFFFdOpenExt(descriptor, "TIFF", mode, options.get());
#else
  return TIFFFdOpen(descriptor, "TIFF", mode);
#endif
}

}  // namespace

SeekableFile::SeekableFile(InputFile& file)
    : input_{file},
      stream_{file.is_plain() ? std::fopen(file.path().c_str(), "rbe")
                              : fdopen(memfd_create("stigmo-tiff", MFD_CLOEXEC), "w+b"),
              std::fclose} {
  if (!stream_) refuse_for_errno(file);
  if (file.is_plain()) return;
  std::vector<char> chunk(1 << 16);
  double total = 0;
  while (const std::size_t count = file.read(chunk.data(), chunk.size())) {
    require_host_memory(total += static_cast<double>(count), "the map " + file.path().string());
    if (std::fwrite(chunk.data(), 1, count, stream_.get()) != count) refuse_for_errno(file);
  }
  if (std::fflush(stream_.get()) != 0) refuse_for_errno(file);
}

TiffImage::TiffImage(const SeekableFile& file) : file_{file.input()} {
  const int descriptor = fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0);
  if (descriptor < 0) refuse_for_errno(file_);
  lseek(descriptor, 0, SEEK_SET);
  tiff_.reset(open_tiff(descriptor, error_));
  if (tiff_) return;
  close(descriptor);
  fail();
}

bool TiffImage::next_image() {
  if (TIFFLastDirectory(handle()) != 0) return false;
  if (TIFFReadDirectory(handle()) == 0) fail();
  return true;
}

void TiffImage::rewind() {
  if (TIFFCurrentDirectory(handle()) != 0 && TIFFSetDirectory(handle(), 0) == 0) fail();
}

std::optional<std::string> TiffImage::text(uint32 tag) const {
  // How a tag is fetched depends on whether libtiff, or GDAL in this process, has registered it.
  const TIFFField* field = TIFFFindField(handle(), tag, TIFF_ANY);
  if (field == nullptr) return {};
  const bool is_text = TIFFFieldDataType(field) == TIFF_ASCII;
  const char* data = nullptr;
  uint32 count = UINT32_MAX;
  if (TIFFFieldPassCount(field) == 0) {
    if (is_text) TIFFGetField(handle(), tag, &data);
  } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
    TIFFGetField(handle(), tag, &count, &data);
  } else {
    uint16_t short_count = 0;
    TIFFGetField(handle(), tag, &short_count, &data);
    count = short_count;
  }
  if (data == nullptr) return {};
  return std::string{data, is_text ? strnlen(data, count) : 0};
}

void TiffImage::prepare(bool may_be_sparse) {
  may_be_sparse_ = may_be_sparse;
  decode_ = nullptr;
  planes_ = channels_in_plane_ = 1;
  blocks_.clear();
  const auto compression = number<uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    file_.refuse(
        fmt::format("is a TIFF with compression {}, which this system's libtiff lacks; convert it with "
                    "`gdal_translate FILE map.tif`",
                    compression));
  }
  bits_ = number<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const auto format = number<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  is_signed_ = format == SAMPLEFORMAT_INT;
  const bool is_integer = is_signed_ || format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  if (bits_ % 8 == 0 && bits_ <= 64 && (is_integer || format == SAMPLEFORMAT_IEEEFP))
    decode_ = find_sample_decoder(!is_integer ? 'f' : is_signed_ ? 'i' : 'u', bits_ / 8);
  // GDAL and libtiff store the three bytes of a 24-bit integer in opposite orders, and a file does not say
  // which.
  if (decode_ == nullptr && !(is_integer && bits_ >= 1 && bits_ < 32 && bits_ != 24)) {
    file_.refuse(fmt::format(
        "is a TIFF of {}-bit {} samples; convert it with `gdal_translate -ot Float32 FILE map.tif`", bits_,
        is_integer                      ? "integer"
        : format == SAMPLEFORMAT_IEEEFP ? "floating-point"
                                        : "complex"));
  }
  const bool is_planar = number<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  (is_planar ? planes_ : channels_in_plane_) = number<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);

  const auto width = number<uint32>(TIFFTAG_IMAGEWIDTH);
  const bool is_tiled = TIFFIsTiled(handle()) != 0;
  block_width_ = is_tiled ? number<uint32>(TIFFTAG_TILEWIDTH) : width;
  block_height_ = is_tiled ? number<uint32>(TIFFTAG_TILELENGTH)
                           : min(number<uint32>(TIFFTAG_ROWSPERSTRIP), number<uint32>(TIFFTAG_IMAGELENGTH));
  block_bytes_ = is_tiled ? TIFFTileSize(handle()) : TIFFStripSize(handle());
  row_bytes_ = divide_up(int64{block_width_} * channels_in_plane_ * bits_, 8);
  if (row_bytes_ == 0 || block_height_ == 0 || block_bytes_ / row_bytes_ < block_height_) fail();
  require_host_memory(
      static_cast<double>(divide_up(width, block_width_) * planes_) * static_cast<double>(block_bytes_),
      "the map " + file_.path().string());
}

void TiffImage::load_row(uint32 y) {
  if (blocks_.empty() || y / block_height_ != row_ / block_height_) {
    blocks_.clear();
    for (int64 x = 0, width = number<uint32>(TIFFTAG_IMAGEWIDTH); x < width; x += block_width_) {
      for (uint32 plane = 0; plane < planes_; ++plane) blocks_.push_back(read_block(x, y, plane));
    }
  }
  row_ = y;
}

TiffImage::DecodedBlock TiffImage::read_block(uint32 x, uint32 y, uint16_t plane) {
  const bool is_tiled = TIFFIsTiled(handle()) != 0;
  const uint32 index =
      is_tiled ? TIFFComputeTile(handle(), x, y, 0, plane) : TIFFComputeStrip(handle(), y, plane);
  if (may_be_sparse_ && TIFFGetStrileOffset(handle(), index) == 0) return {};
  // Unlike a vector, calloc touches no pages, so a block size that a damaged file overstates costs no memory.
  DecodedBlock block{static_cast<char*>(std::calloc(block_bytes_, 1))};
  if (!block) throw std::bad_alloc{};
  if ((is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(handle(), index, block.get(), block_bytes_) < 0)
    fail();
  return block;
}

std::optional<double> TiffImage::sample(uint32 x, uint32 channel) const {
  const DecodedBlock& block = blocks_[x / block_width_ * planes_ + channel % planes_];
  if (!block) return {};
  const char* const row = block.get() + row_ % block_height_ * row_bytes_;
  const int64 first_bit =
      (int64{x % block_width_} * channels_in_plane_ + channel % channels_in_plane_) * bits_;
  if (decode_ != nullptr) return decode_(row + first_bit / 8);
  int64 value = 0;
  for (int64 bit = first_bit; bit < first_bit + bits_; ++bit)
    value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
  return static_cast<double>(is_signed_ && value >> (bits_ - 1) != 0 ? value - (int64{1} << bits_) : value);
}

void TiffImage::fail() const {
  file_.refuse("is a TIFF that is damaged or cut off" + (error_.empty() ? "" : ": " + excerpt(error_)));
}

}  // namespace stigmo::detail
