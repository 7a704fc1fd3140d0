// Netpbm's bitmaps, greymaps and pixmaps (PBM, PGM and PPM), as text or as bytes.
#include <fmt/format.h>

#include <array>
#include <stigmo/engine/detail/log.hpp>

#include "io/map_formats.hpp"

namespace stigmo::detail {
namespace {

bool is_netpbm_space(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

class NetpbmBytes {
 public:
  static constexpr int end = -1;

  explicit NetpbmBytes(InputFile& file) : file_{file} {}

  int peek() {
    if (position_ == count_) count_ = file_.read(buffer_.data(), buffer_.size()), position_ = 0;
    return position_ < count_ ? buffer_[position_] : end;
  }

  int byte() {
    if (peek() == end) file_.refuse("is cut off: the Netpbm picture ends too early");
    return buffer_[position_++];
  }

  void skip_comment() {
    if (peek() != '#') return;
    while (peek() != end && peek() != '\n' && peek() != '\r') byte();
  }

  void skip_spaces() {
    while (skip_comment(), is_netpbm_space(peek())) byte();
  }

  /// The digits of a bitmap in text need no spaces between them.
  bool bit() {
    skip_spaces();
    const int digit = byte();
    if (digit != '0' && digit != '1') file_.refuse("is a damaged Netpbm bitmap: a pixel is neither 0 nor 1");
    return digit == '1';
  }

  int64 number() {
    skip_spaces();
    int64 value = 0;
    do {
      const int digit = byte() - '0';
      if (digit < 0 || digit > 9 || value > INT32_MAX)
        file_.refuse("is a damaged Netpbm picture: something else stands where a whole number belongs");
      value = 10 * value + digit;
    } while (peek() != end && peek() != '#' && !is_netpbm_space(peek()));
    return value;
  }

 private:
  InputFile& file_;
  std::array<unsigned char, 4096> buffer_{};
  std::size_t position_ = 0;
  std::size_t count_ = 0;
};

/// Finds the walls of an 8-bit greymap. ROS saves occupied cells as 0, free ones as 254 and unknown ones as
/// 205. Unknown cells surround a mapped building, so they must be walls, but in other pictures 205 is a light
/// grey. Pixels wait here from the first 205 until it is clear which kind of picture this is.
class GreymapWalls {
 public:
  GreymapWalls(const InputFile& file, MapRows& rows) : file_{file}, rows_{rows} {}

  void add(int64 grey) {
    unknown_count_ += grey == unknown;
    ++count_;
    if (is_ros_ && grey != 0 && grey != unknown && grey < 254) {
      is_ros_ = false;
      flush();
    }
    if (!is_ros_ || unknown_count_ == 0) return rows_.add(grey < 128);
    if (waiting_.size() == waiting_.capacity())
      require_host_memory(3 * static_cast<double>(waiting_.size()), "the map " + file_.path().string());
    waiting_.push_back(static_cast<uint8>(grey));
  }

  void finish() {
    flush();
    if (is_ros_ || unknown_count_ * 10 < count_) return;
    log(LogLevel::warning, file_.path().string() +
                               " has other greys than a ROS map, so its pixels of 205 are open; if they are "
                               "unknown cells, paint them black");
  }

 private:
  static constexpr int64 unknown = 205;

  void flush() {
    for (const uint8 grey : waiting_) rows_.add(grey == 0 || (is_ros_ && grey == unknown));
    waiting_ = {};
  }

  const InputFile& file_;
  MapRows& rows_;
  bool is_ros_ = true;
  int64 count_ = 0;
  int64 unknown_count_ = 0;
  std::vector<uint8> waiting_;
};

void scan_bitmap(NetpbmBytes& bytes, MapRows& rows, MapSize size, bool is_text) {
  for (int64 y = 0; y < size.height; ++y) {
    int packed = 0;
    for (int64 x = 0; x < size.width; ++x) {
      if (!is_text && x % 8 == 0) packed = bytes.byte();
      const bool is_black = is_text ? bytes.bit() : (packed >> (7 - x % 8) & 1) != 0;
      rows.add_pixel(!is_black);
    }
  }
}

}  // namespace

bool is_netpbm(std::string_view opening) {
  if (opening.size() < 3 || opening[0] != 'P' || opening[1] < '1' || opening[1] > '6') return false;
  // A table's columns may be named P1, P2 and so on, but then no width follows.
  std::size_t at = opening.find_first_not_of(" \t\r\n", 2);
  while (at != opening.npos && opening[at] == '#')
    at = opening.find_first_not_of(" \t\r\n", opening.find_first_of("\r\n", at));
  if (at == opening.npos) return opening.find('#') != opening.npos;
  const std::size_t after = opening.find_first_not_of("0123456789", at);
  return at > 2 && after != at &&
         (after == opening.npos || is_netpbm_space(opening[after]) || opening[after] == '#');
}

void scan_netpbm(InputFile& file, MapRows& rows) {
  NetpbmBytes bytes{file};
  bytes.byte();
  const int kind = bytes.byte() - '1';
  const bool is_text = kind < 3;
  const bool is_bitmap = kind % 3 == 0;
  const bool has_colors = kind % 3 == 2;
  const int64 width = bytes.number();
  const int64 height = bytes.number();
  const int64 white = is_bitmap ? 1 : bytes.number();
  if (white < 1 || white > 65535)
    file.refuse(fmt::format("is a damaged Netpbm picture: its largest value is {}, not 1 to 65535", white));
  rows.begin(width, height, 1.0 / 8);
  bytes.skip_comment();
  bytes.byte();

  const auto sample = [&] {
    int64 value = is_text ? bytes.number() : bytes.byte();
    if (!is_text && white > 255) value = value << 8 | bytes.byte();
    if (value > white)
      file.refuse(
          fmt::format("is a damaged Netpbm picture: it holds {}, and its largest value is {}", value, white));
    return value;
  };
  if (is_bitmap) {
    scan_bitmap(bytes, rows, {static_cast<int32>(width), static_cast<int32>(height)}, is_text);
  } else if (!has_colors && white == 255 && rows.as_walls()) {
    GreymapWalls walls{file, rows};
    for (int64 i = 0; i < width * height; ++i) walls.add(sample());
    walls.finish();
  } else {
    for (int64 i = 0; i < width * height; ++i) {
      const auto red = static_cast<double>(sample());
      const auto green = has_colors ? static_cast<double>(sample()) : red;
      const auto blue = has_colors ? static_cast<double>(sample()) : red;
      rows.add_pixel(brightness_of(red, green, blue, static_cast<double>(white)));
    }
  }
  // One stray byte after binary pixels may be the last of them, pushed there by a header with CRLF.
  if (is_text) bytes.skip_spaces();
  if (bytes.peek() != NetpbmBytes::end)
    file.refuse("holds more after its Netpbm picture; it has several pictures, or was copied as text");
}

}  // namespace stigmo::detail
