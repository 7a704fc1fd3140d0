// What a TIFF's samples mean as a map. The format holds pictures, arrays and GIS rasters alike.
#include <fmt/format.h>

#include <cmath>

#include "io/map_formats.hpp"
#include "io/tiff_image.hpp"

namespace stigmo::detail {
namespace {

constexpr uint32 gdal_metadata_tag = 42112;
constexpr uint32 gdal_no_data_tag = 42113;
/// The pixel scale, tie points, transformation and key directory of GeoTIFF.
constexpr uint32 georeferencing_tags[] = {33550, 33922, 34264, 34735};

[[noreturn]] void refuse_stack(const InputFile& file) {
  file.refuse(
      "is a TIFF stack of several images, which needs a depth; give the world one, or save one image, in "
      "Python with numpy.save('map.npy', tifffile.imread(FILE)[0])");
}

/// An overview, or GDAL's mask of the valid cells, is no layer.
bool is_tiff_layer(const TiffImage& image) {
  return (image.number<uint32>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0;
}

struct TiffContents {
  int64 layers = 1;
  std::unique_ptr<TiffImage> mask;

  explicit TiffContents(const SeekableFile& file) {
    TiffImage walker{file};
    int mask_index = 0;
    for (int index = 1; walker.next_image(); ++index) {
      layers += is_tiff_layer(walker) ? 1 : 0;
      if (walker.number<uint32>(TIFFTAG_SUBFILETYPE) == FILETYPE_MASK) mask_index = index;
    }
    if (mask_index == 0 || layers > 1) return;
    mask = std::make_unique<TiffImage>(file);
    while (mask_index-- > 0) mask->next_image();
  }
};

class TiffMap {
 public:
  TiffMap(InputFile& input, bool is_volume) : file_{input}, image_{file_}, contents_{file_} {
    // ImageJ describes only the first image of a stack of over 4 GiB.
    const std::string description = image_.text(TIFFTAG_IMAGEDESCRIPTION).value_or("");
    const bool is_imagej_stack = description.starts_with("ImageJ=") &&
                                 description.find("\nimages=") != description.npos &&
                                 description.find("\nimages=1\n") == description.npos;
    const bool has_hidden_layers =
        (is_imagej_stack && contents_.layers == 1) || image_.number<uint32>(TIFFTAG_IMAGEDEPTH) > 1;
    if (!is_volume && (has_hidden_layers || contents_.layers > 1)) refuse_stack(input);
    if (has_hidden_layers) {
      input.refuse(
          "is a TIFF stack that does not store an image for each layer; convert it, in Python with "
          "numpy.save('map.npy', tifffile.imread(FILE))");
    }
    if (mask_ && (mask_->number<uint32>(TIFFTAG_IMAGEWIDTH) != width_ ||
                  mask_->number<uint32>(TIFFTAG_IMAGELENGTH) != height_))
      input.refuse("is a TIFF whose mask has another size than its image");
    read_gis_tags();
    read_color_tags();
  }

  void scan(MapRows& rows) {
    rows.begin(width_, height_, 0, contents_.layers);
    if (mask_) mask_->prepare(true);
    const Meaning meaning = rows.as_walls() ? meaning_of_walls() : Meaning::gis_raster;
    bool has_open_cell = meaning != Meaning::picture;
    for (int64 row = 0; row < height_ * contents_.layers; ++row) {
      const uint32 y = load_row(row);
      if (mask_) mask_->load_row(y);
      for (uint32 x = 0; x < width_; ++x) {
        if (meaning == Meaning::gis_raster) {
          rows.add_gis_cell(value(x));
        } else if (meaning == Meaning::array) {
          rows.add(value(x) != 0);
        } else {
          has_open_cell |= (1 - brightness(x)) * opacity(x) <= 0.5;
          rows.add_pixel(brightness(x), opacity(x));
        }
      }
    }
    if (has_open_cell) return;
    file_.input().refuse(
        "would be all walls, since every pixel is darker than half; save a TIFF of 0 for open cells and 1 "
        "for walls");
  }

 private:
  /// The walls are the NODATA cells, the cells that are not 0, or the dark pixels.
  enum class Meaning { gis_raster, array, picture };

  /// Rows count through the layers, and are loaded in order from 0. Returns the row within its layer.
  uint32 load_row(int64 row) {
    const auto y = static_cast<uint32>(row % height_);
    if (y == 0) {
      if (row == 0) image_.rewind();
      while (row != 0 && image_.next_image() && !is_tiff_layer(image_)) {
      }
      if (image_.number<uint32>(TIFFTAG_IMAGEWIDTH) != width_ ||
          image_.number<uint32>(TIFFTAG_IMAGELENGTH) != height_)
        file_.input().refuse(
            fmt::format("is a TIFF stack whose image {} has another size than the first", row / height_));
      read_color_tags();
      image_.prepare(is_gis_);
    }
    image_.load_row(y);
    return y;
  }

  Meaning meaning_of_walls() {
    if (no_data_ || mask_) return Meaning::gis_raster;
    // A mask that was saved from an array has 1 for a wall, and as a picture it would be all black.
    if (holds_only_zeros_and_ones()) return Meaning::array;
    if (is_gis_) return Meaning::gis_raster;
    return is_unsigned_ || !is_one_band() ? Meaning::picture : Meaning::array;
  }

  void read_gis_tags() {
    if (const auto text = image_.text(gdal_no_data_tag)) {
      no_data_ = parse_number(trim(*text));
      if (!no_data_)
        file_.input().refuse("is a GeoTIFF whose NODATA value is " + excerpt(*text) + ", not a number");
    }
    is_gis_ = no_data_ || mask_;
    for (const uint32 tag : georeferencing_tags) is_gis_ |= image_.text(tag).has_value();
    const std::string metadata = image_.text(gdal_metadata_tag).value_or("");
    for (const auto& [role, neutral] : {std::pair{"role=\"scale\">", "1<"}, {"role=\"offset\">", "0<"}}) {
      const std::size_t at = metadata.find(role);
      if (at == metadata.npos || metadata.find(std::string{role} + neutral) == at) continue;
      file_.input().refuse(
          "is a GeoTIFF whose values have a scale or an offset; apply them with `gdal_translate -unscale -ot "
          "Float32 FILE map.tif`");
    }
  }

  void read_color_tags() {
    if (image_.number<uint16_t>(TIFFTAG_ORIENTATION) != ORIENTATION_TOPLEFT) {
      file_.input().refuse(
          "is a TIFF that is stored turned or mirrored; save it upright, in Python with "
          "PIL.ImageOps.exif_transpose(PIL.Image.open(FILE)).save('map.tif')");
    }
    const auto format = image_.number<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto bits = image_.number<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    is_unsigned_ = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    is_float_ = format == SAMPLEFORMAT_IEEEFP;
    white_ = is_float_ ? 1 : std::ldexp(1, bits - !is_unsigned_) - 1;
    TIFFGetField(image_.handle(), TIFFTAG_PHOTOMETRIC, &photometric_);
    if (photometric_ == PHOTOMETRIC_YCBCR &&
        image_.number<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG &&
        image_.number<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG &&
        TIFFSetField(image_.handle(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) != 0)
      photometric_ = PHOTOMETRIC_RGB;
    if (photometric_ > PHOTOMETRIC_PALETTE) {
      file_.input().refuse(
          "is a TIFF whose colors are not grey, RGB or from a palette; save it as PNG, in Python with "
          "PIL.Image.open(FILE).convert('RGBA').save('map.png')");
    }
    // The palette of a GIS raster only shows its classes, whose numbers are the data.
    if (photometric_ == PHOTOMETRIC_PALETTE && is_gis_) photometric_ = PHOTOMETRIC_MINISBLACK;
    if (photometric_ == PHOTOMETRIC_PALETTE &&
        (!is_unsigned_ || bits > 16 ||
         TIFFGetField(image_.handle(), TIFFTAG_COLORMAP, &reds_, &greens_, &blues_) == 0))
      file_.input().refuse("is a damaged TIFF: its palette is missing");

    uint16_t extra_count = 0;
    const uint16_t* extras = nullptr;
    TIFFGetField(image_.handle(), TIFFTAG_EXTRASAMPLES, &extra_count, &extras);
    has_alpha_ = extra_count == 1 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
    is_premultiplied_ = has_alpha_ && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    colors_ = photometric_ == PHOTOMETRIC_RGB ? 3 : 1;
    if (const auto bands = image_.number<uint16_t>(TIFFTAG_SAMPLESPERPIXEL); bands != colors_ + has_alpha_) {
      file_.input().refuse(fmt::format(
          "is a TIFF with {} bands, and a map has one; choose it with `gdal_translate -b 1 FILE map.tif`",
          bands));
    }
  }

  bool is_one_band() const { return photometric_ <= PHOTOMETRIC_MINISBLACK; }

  bool holds_only_zeros_and_ones() {
    // A picture of one bit is black and white, as a PNG is.
    if (!is_one_band() || has_alpha_ || (is_unsigned_ && white_ == 1 && !is_gis_)) return false;
    for (int64 row = 0; row < height_ * contents_.layers; ++row) {
      load_row(row);
      for (uint32 x = 0; x < width_; ++x) {
        if (const auto number = image_.sample(x, 0); number != 0 && number != 1) return false;
      }
    }
    return true;
  }

  double sample(uint32 x, uint32 channel) const {
    return image_.sample(x, channel).value_or(no_data_.value_or(0));
  }
  double opacity(uint32 x) const { return has_alpha_ ? sample(x, colors_) / white_ : 1; }

  /// A color sample without its opacity, which some files have multiplied into it.
  double color(uint32 x, uint32 channel) const {
    return is_premultiplied_ && opacity(x) > 0 ? sample(x, channel) / opacity(x) : sample(x, channel);
  }

  double brightness(uint32 x) const {
    if (photometric_ == PHOTOMETRIC_RGB) return brightness_of(color(x, 0), color(x, 1), color(x, 2), white_);
    if (photometric_ == PHOTOMETRIC_PALETTE) {
      const auto index = static_cast<std::size_t>(sample(x, 0));
      return brightness_of(reds_[index], greens_[index], blues_[index], 65535);
    }
    return photometric_ == PHOTOMETRIC_MINISWHITE ? 1 - color(x, 0) / white_ : color(x, 0) / white_;
  }

  /// NaN for a cell that has no data.
  double value(uint32 x) const {
    bool is_missing = no_data_.has_value();
    for (uint32 channel = 0; channel < colors_ && is_missing; ++channel) {
      // Integers are compared exactly, since a float cannot tell large ones apart.
      const double number = sample(x, channel);
      is_missing = is_float_ ? is_no_data(number, *no_data_) : number == *no_data_;
    }
    if (is_missing || opacity(x) == 0 || (mask_ && mask_->sample(x, 0).value_or(0) == 0)) return NAN;
    if (is_one_band()) return is_gis_ ? color(x, 0) : color(x, 0) * opacity(x);
    return brightness(x) * opacity(x);
  }

  SeekableFile file_;
  TiffImage image_;
  TiffContents contents_;
  TiffImage* mask_ = contents_.mask.get();
  uint32 width_ = image_.number<uint32>(TIFFTAG_IMAGEWIDTH);
  uint32 height_ = image_.number<uint32>(TIFFTAG_IMAGELENGTH);
  bool is_gis_ = false;
  std::optional<double> no_data_;
  bool is_unsigned_ = true;
  bool is_float_ = false;
  double white_ = 1;
  uint16_t photometric_ = PHOTOMETRIC_MINISBLACK;
  uint32 colors_ = 1;
  bool has_alpha_ = false;
  bool is_premultiplied_ = false;
  const uint16_t* reds_ = nullptr;
  const uint16_t* greens_ = nullptr;
  const uint16_t* blues_ = nullptr;
};

}  // namespace

bool is_tiff(std::string_view opening) {
  using namespace std::string_view_literals;
  const std::string_view magic = opening.substr(0, 4);
  return magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv;
}

void scan_tiff(InputFile& file, MapRows& rows) { TiffMap{file, rows.wants_volume()}.scan(rows); }

}  // namespace stigmo::detail
