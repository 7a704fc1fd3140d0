#include <gif_lib.h>

#include <algorithm>
#include <stigmo/objects/detail/picture.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

/// The eye hardly tells 33 levels from 255 in a moving picture, and they compress to half the size.
GifPixelType coarser_color(std::uint8_t color) {
  return color == wall_color ? color : std::min<int>((color + 4) / 8 * 8, brightest_color);
}

int start_looping_gif(GifFileType* gif, const Picture& frame) {
  std::array<GifColorType, 256> colors;
  std::transform(picture_colors().begin(), picture_colors().end(), colors.begin(),
                 [](Color color) { return GifColorType{color[0], color[1], color[2]}; });
  const ColorMapObject map{.ColorCount = 256, .BitsPerPixel = 8, .SortFlag = false, .Colors = colors.data()};
  constexpr unsigned char for_ever[] = {1, 0, 0};
  EGifSetGifVersion(gif, true);
  return EGifPutScreenDesc(gif, frame.width, frame.height, 8, 0, &map) &&
         EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
         EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") &&
         EGifPutExtensionBlock(gif, sizeof for_ever, for_ever) && EGifPutExtensionTrailer(gif);
}

}  // namespace

GifWriter::GifWriter(const std::filesystem::path& path, int frames_a_second)
    : file_{path}, hundredths_a_frame_{(100 + frames_a_second / 2) / frames_a_second} {
  // giflib writes to memory, so that a disk's error is thrown from here and not through its C frames.
  const auto append = [](GifFileType* gif, const GifByteType* bytes, int count) {
    static_cast<std::string*>(gif->UserData)->append(bytes, bytes + count);
    return count;
  };
  gif_ = EGifOpen(&pending_, append, nullptr);
  if (gif_ == nullptr) throw std::bad_alloc{};
}

GifWriter::~GifWriter() {
  if (gif_ != nullptr) EGifCloseFile(gif_, nullptr);
}

void GifWriter::add(const Picture& frame) {
  if (gif_->SWidth == 0) check(start_looping_gif(gif_, frame));
  const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths_a_frame_, NO_TRANSPARENT_COLOR};
  GifByteType extension[4];
  EGifGCBToExtension(&control, extension);
  check(EGifPutExtension(gif_, GRAPHICS_EXT_FUNC_CODE, sizeof extension, extension));
  check(EGifPutImageDesc(gif_, 0, 0, frame.width, frame.height, false, nullptr));
  std::vector<GifPixelType> pixels(frame.cells.size());
  std::transform(frame.cells.begin(), frame.cells.end(), pixels.begin(), coarser_color);
  check(EGifPutLine(gif_, pixels.data(), static_cast<int>(pixels.size())));
  flush();
}

void GifWriter::commit() {
  EGifCloseFile(std::exchange(gif_, nullptr), nullptr);
  flush();
  file_.commit();
}

void GifWriter::check(int status) {
  if (status == GIF_ERROR) throw Error{std::string{"cannot encode a GIF: "} + GifErrorString(gif_->Error)};
}

void GifWriter::flush() { file_.write(std::exchange(pending_, {})); }

}  // namespace stigmo::detail
