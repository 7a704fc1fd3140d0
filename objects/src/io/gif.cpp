#include <gif_lib.h>

#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/picture.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

int start_looping_gif(GifFileType* gif, const Picture& frame, const Palette& palette) {
  std::array<GifColorType, 256> colors;
  std::transform(palette.begin(), palette.end(), colors.begin(),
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

GifWriter::GifWriter(const std::filesystem::path& path, const Palette& palette)
    : file_{path}, palette_{palette} {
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

void GifWriter::add(Picture frame, double seconds, std::optional<std::uint8_t> unchanged) {
  if (gif_->SWidth == 0) check(start_looping_gif(gif_, frame, palette_));
  // Browsers slow down a frame that is shorter than two hundredths of a second.
  const auto hundredths = static_cast<int>(std::clamp(std::lround(100 * seconds), 2L, 65535L));
  const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths,
                                     unchanged ? *unchanged : NO_TRANSPARENT_COLOR};
  GifByteType extension[4];
  EGifGCBToExtension(&control, extension);
  check(EGifPutExtension(gif_, GRAPHICS_EXT_FUNC_CODE, sizeof extension, extension));
  check(EGifPutImageDesc(gif_, 0, 0, frame.width, frame.height, false, nullptr));
  check(EGifPutLine(gif_, frame.cells.data(), static_cast<int>(frame.cells.size())));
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
