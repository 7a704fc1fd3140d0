#include <fmt/core.h>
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

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

void append_utf8(std::string& text, char32_t code) {
  constexpr unsigned leads[] = {0x00, 0xc0, 0xe0, 0xf0};
  const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  text += static_cast<char>(leads[more] | code >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> 6 * i & 0x3f));
}

bool is_utf8(std::string_view text) {
  int owed = 0;
  for (const char byte : text) {
    if (continues_character(byte) != (owed > 0)) return false;
    const auto code = static_cast<unsigned char>(byte);
    owed = owed > 0 ? owed - 1 : (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
  }
  return owed == 0;
}

std::string from_latin1(std::string_view text) {
  std::string result;
  for (const char byte : text) append_utf8(result, static_cast<unsigned char>(byte));
  return result;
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
  most_bytes_ = error ? std::numeric_limits<double>::infinity()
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
  if (!is_utf8(line.text)) line.text = from_latin1(line.text);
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
  if (chunk_.size() % 2 != 0) file_.refuse("is cut off inside a UTF-16 character");
  const std::size_t high = encoding_ == Encoding::utf16_little;
  std::string text;
  for (std::size_t i = 0; i < chunk_.size(); i += 2) {
    const char32_t unit =
        static_cast<unsigned char>(chunk_[i + high]) << 8 | static_cast<unsigned char>(chunk_[i + 1 - high]);
    if (unit >> 10 == 0x36) {
      high_surrogate_ = unit;
    } else {
      append_utf8(text,
                  unit >> 10 == 0x37 ? 0x10000 + ((high_surrogate_ & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
    }
  }
  chunk_ = std::move(text);
}

}  // namespace stigmo::detail
