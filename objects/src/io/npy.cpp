// NumPy's array format: a magic string, a version, a Python dictionary as text, and the cells.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "io/map_formats.hpp"
#include "io/samples.hpp"

namespace stigmo {
namespace detail {
namespace {

struct NpyType {
  std::size_t bytes;
  SampleDecoder decode;
};

class NpyHeader {
 public:
  explicit NpyHeader(InputFile& file) : file_{file} {
    const int version = static_cast<unsigned char>(read(8)[6]);
    if (version < 1 || version > 3)
      file.refuse(fmt::format("has .npy version {}; 1 to 3 can be read", version));
    const std::size_t length_bytes = version == 1 ? 2 : 4;
    const double length = find_sample_decoder('u', length_bytes)(read(length_bytes).data());
    if (length > 1 << 20) file.refuse("is damaged: its header claims to be over 1 MiB long");
    text_ = read(static_cast<std::size_t>(length));
    std::replace(text_.begin(), text_.end(), '"', '\'');
    std::erase(text_, ' ');
  }

  bool fortran_order() const { return after("'fortran_order':").starts_with("True"); }
  bool big_endian() const { return after("'descr':").starts_with("'>"); }

  NpyType type() const {
    const std::string_view description = after("'descr':");
    const Cells parts = split_cells(description, '\'');
    std::string_view name = description.starts_with('\'') && parts.size() > 1 ? parts[1] : "records";
    name.remove_prefix(std::min(name.size(), name.find_first_not_of("<>|=")));
    if (!name.empty()) {
      const auto bytes = static_cast<std::size_t>(parse_whole_number(name.substr(1)).value_or(0));
      if (const SampleDecoder decode = find_sample_decoder(name.front(), bytes)) return {bytes, decode};
    }
    file_.refuse(
        fmt::format("holds an array of type {}; a map needs integers, floats or bools", excerpt(name)));
  }

  /// Depth, height and width. A vector is one row, and further axes may only have length 1.
  std::array<std::int64_t, 3> shape(bool is_volume) const {
    std::string text{after("'shape':(")};
    text.resize(std::min(text.size(), text.find(')')));
    std::erase(text, 'L');
    std::vector<std::int64_t> sides;
    for (const std::string_view cell : split_cells(text, ','))
      sides.push_back(parse_whole_number(cell).value_or(0));
    const std::size_t axes = is_volume ? 3 : 2;
    while (sides.size() > axes && sides.back() == 1) sides.pop_back();
    while (sides.size() > axes && sides.front() == 1) sides.erase(sides.begin());
    if (sides.empty() || sides.size() > axes) {
      file_.refuse(
          fmt::format("holds an array of shape {}; a map has the shape {}", excerpt(text),
                      is_volume ? "(depth, height, width)" : "(height, width), unless a depth is given"));
    }
    sides.insert(sides.begin(), 3 - sides.size(), 1);
    return {sides[0], sides[1], sides[2]};
  }

 private:
  std::string read(std::size_t count) {
    std::string bytes(count, '\0');
    if (file_.read(bytes.data(), count) != count) file_.refuse("is cut off inside its header");
    return bytes;
  }

  std::string_view after(std::string_view key) const {
    const std::size_t found = text_.find(key);
    if (found == std::string::npos) file_.refuse(fmt::format("is damaged: its header lacks {}", key));
    return std::string_view{text_}.substr(found + key.size());
  }

  InputFile& file_;
  std::string text_;
};

}  // namespace

void scan_npy(InputFile& file, MapRows& rows) {
  const NpyHeader header{file};
  const NpyType type = header.type();
  const auto [depth, layer_height, width] = header.shape(rows.wants_volume());
  rows.begin(width, layer_height, static_cast<double>(type.bytes), depth);
  const std::int64_t height = layer_height * depth;

  // In Fortran order the first row is complete only at the end of the file, so the array is read at once.
  const std::int64_t block_rows = header.fortran_order() ? height : 1;
  const bool swapped = header.big_endian();
  const std::size_t block_bytes = block_rows * width * type.bytes;
  require_host_memory(static_cast<double>(block_bytes), "the map " + file.path().string());
  std::vector<char> block(block_bytes);
  for (std::int64_t y = 0; y < height; ++y) {
    if (y % block_rows == 0 && file.read(block.data(), block_bytes) != block_bytes) return;
    const std::int64_t row = block_rows == 1 ? 0 : y % layer_height * depth + y / layer_height;
    for (std::int64_t x = 0; x < width; ++x) {
      char* cell = &block[(x * block_rows + row) * type.bytes];
      if (swapped) std::reverse(cell, cell + type.bytes);
      rows.add(type.decode(cell));
    }
  }
  if (file.read(block.data(), 1) != 0) file.refuse("holds more after its array; save one array to a file");
}

std::string npy_header(MapSize size) {
  std::string text =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}, {}), }}",
                  size.depth == 0 ? "" : fmt::format("{}, ", size.depth), size.height, size.width);
  // The cells start at byte 128, whatever the size.
  text.resize(117, ' ');
  return std::string{"\x93NUMPY\1\0\x76\0", 10} + text + '\n';
}

}  // namespace detail

void write_npy(const std::filesystem::path& path, const Raster<float>& values) {
  detail::check_raster(values);
  detail::OutputFile file{path};
  file.write(detail::npy_header({values.width, values.height, values.depth}));
  file.write(std::as_bytes(std::span{values.cells}));
  file.commit();
}

}  // namespace stigmo
