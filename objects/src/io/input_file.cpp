#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/input_file.hpp>
#include <system_error>
#include <utility>

namespace stigmo::detail {
namespace {

constexpr std::size_t input_chunk_bytes = 1 << 16;
constexpr double best_deflate_ratio = 1032;

/// Bytes that mean nothing in `encoding` are spelled out, as in \x81. `unit` is the size of its code unit.
std::string to_utf8(std::string bytes, const char* encoding, std::size_t unit) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (opened == reinterpret_cast<iconv_t>(-1))
    throw Error{fmt::format("this system's iconv lacks {}", encoding)};
  const std::unique_ptr<void, int (*)(iconv_t)> converter{opened, iconv_close};
  std::string text(4 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  while (iconv(opened, &in, &in_left, &out, &out_left), in_left > 0) {
    for (std::size_t i = 0; i < unit; ++i, --in_left, out_left -= 4)
      out = fmt::format_to(out, "\\x{:02x}", static_cast<unsigned char>(*in++));
  }
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_{std::move(path)}, file_{nullptr, gzclose} {
  std::error_code error;
  if (is_directory(path_, error)) refuse("is a folder, not a file");
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (!file_) refuse("cannot be opened: " + std::generic_category().message(errno));
  gzbuffer(file_.get(), input_chunk_bytes);
  opening_.resize(512);
  opening_.resize(unpack(opening_.data(), opening_.size()));
  const auto size = static_cast<double>(file_size(path_, error));
  is_plain_ = !error && gzdirect(file_.get()) != 0;
  max_bytes_ = error ? std::numeric_limits<double>::infinity()
                     : size * (gzdirect(file_.get()) ? 1 : best_deflate_ratio);
}

std::size_t InputFile::read(void* bytes, std::size_t count) {
  const std::size_t kept = opening_.copy(static_cast<char*>(bytes), count, opening_read_);
  opening_read_ += kept;
  return kept + unpack(static_cast<char*>(bytes) + kept, count - kept);
}

std::size_t InputFile::unpack(char* bytes, std::size_t count) {
  const std::size_t got = gzfread(bytes, 1, count, file_.get());
  if (got == count) return got;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) refuse("cannot be read: " + std::generic_category().message(errno));
  if (status == Z_BUF_ERROR) refuse("is cut off: its gzip data end too early");
  if (status != Z_OK) refuse("is damaged: its gzip data do not unpack");
  return got;
}

void InputFile::refuse(std::string_view cause) const {
  throw InputError{fmt::format("{}: {}", path_.string(), cause)};
}

LineReader::LineReader(InputFile& file) : file_{file} {
  // Without a byte-order mark, UTF-16 shows in the zero half of a first character that is ASCII.
  const std::string_view start = file.opening();
  if (start.size() < 2) return;
  if (start.starts_with("\xff\xfe") || (start[0] != 0 && start[1] == 0)) encoding_ = Encoding::utf16_little;
  if (start.starts_with("\xfe\xff") || (start[0] == 0 && start[1] != 0)) encoding_ = Encoding::utf16_big;
}

bool LineReader::next(Line& line) {
  line.text.clear();
  line.number = ++lines_;
  bool ended = false;
  while (!ended && (position_ < chunk_.size() || refill())) {
    if (std::exchange(after_return_, false) && chunk_[position_] == '\n') ++position_;
    const auto first = chunk_.begin() + static_cast<std::ptrdiff_t>(position_);
    const auto last = std::find_if(first, chunk_.end(), [](char c) { return c == '\n' || c == '\r'; });
    line.text.append(first, last);
    ended = last != chunk_.end();
    after_return_ = ended && *last == '\r';
    position_ = static_cast<std::size_t>(last - chunk_.begin()) + ended;
    if (line.text.size() > longest_line) {
      file_.refuse(fmt::format("line {} is longer than the limit of {} MiB", lines_, longest_line >> 20));
    }
  }
  if (!ended && line.text.empty()) return false;
  if (line.text.starts_with("\xef\xbb\xbf")) line.text.erase(0, 3);
  if (line.text.starts_with("```")) line.text.clear();
  const bool is_ascii = std::ranges::all_of(line.text, [](char c) { return (c & 0x80) == 0; });
  // Windows-1252 is Latin-1 with letters and punctuation in place of unused control codes.
  if (!is_ascii && to_utf8(line.text, "UTF-8", 1) != line.text)
    line.text = to_utf8(line.text, "WINDOWS-1252", 1);
  return true;
}

bool LineReader::refill() {
  chunk_.resize(input_chunk_bytes);
  chunk_.resize(file_.read(chunk_.data(), chunk_.size()));
  position_ = 0;
  if (encoding_ != Encoding::bytes) decode_utf16();
  if (chunk_.find('\0') != std::string::npos) {
    file_.refuse("holds binary data, not text in UTF-8, UTF-16 or Latin-1");
  }
  return !chunk_.empty();
}

void LineReader::decode_utf16() {
  const bool is_little = encoding_ == Encoding::utf16_little;
  // A chunk must not end between the halves of a surrogate pair.
  if (chunk_.size() == input_chunk_bytes && (chunk_[chunk_.size() - 2 + is_little] & 0xfc) == 0xd8) {
    char low[2];
    chunk_.append(low, file_.read(low, sizeof low));
  }
  if (chunk_.size() % 2 != 0) file_.refuse("is cut off inside a UTF-16 character");
  chunk_ = to_utf8(std::move(chunk_), is_little ? "UTF-16LE" : "UTF-16BE", 2);
}

}  // namespace stigmo::detail
