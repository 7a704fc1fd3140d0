#include "record/zarr_array.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <stigmo/objects/detail/writers.hpp>

#include "record/compression.hpp"

namespace stigmo::detail {

ZarrArray::ZarrArray(const std::filesystem::path& store, std::string name, ItemType type, Names dimensions,
                     std::vector<int64> shape, int64 chunk_items)
    : folder_{store / name},
      name_{std::move(name)},
      type_{type},
      dimensions_{std::move(dimensions)},
      shape_{std::move(shape)} {
  for (const int64 side : shape_) entry_items_ *= side;
  shape_.insert(shape_.begin(), INT64_MAX / entry_items_);
  chunk_shape_.assign(shape_.size(), 1);
  for (cut_axis_ = shape_.size() - 1;; --cut_axis_) {
    chunk_shape_[cut_axis_] = min(shape_[cut_axis_], chunk_items / chunk_items_);
    chunk_items_ *= chunk_shape_[cut_axis_];
    if (chunk_shape_[cut_axis_] < shape_[cut_axis_]) break;
  }
}

ZarrArray::Chunk ZarrArray::chunk_at(int64 item) const {
  const int64 slab_items = shape_[cut_axis_] * (chunk_items_ / chunk_shape_[cut_axis_]);
  std::vector<int64> key(shape_.size());
  key[cut_axis_] = item % slab_items / chunk_items_;
  int64 slab = item / slab_items;
  const int64 first = slab * slab_items + key[cut_axis_] * chunk_items_;
  const int64 end = min(first + chunk_items_, (slab + 1) * slab_items);
  for (std::size_t axis = cut_axis_; axis-- > 0; slab /= shape_[axis]) key[axis] = slab % shape_[axis];
  return {first, end, folder_ / fmt::format("{}", fmt::join(key, "."))};
}

void ZarrArray::append(std::string_view own, std::span<const int64> counts, StoreWriters& writers) {
  std::vector<int64> starts{items_};
  for (const int64 count : counts) starts.push_back(starts.back() + count);
  const int32 self = writers.rank();
  const auto holder_of = [&](int64 item) {
    return static_cast<int32>(std::ranges::upper_bound(starts, item) - starts.begin() - 1);
  };
  while (items_ < starts.back()) {
    const Chunk chunk = chunk_at(items_);
    const bool is_complete = chunk.end <= starts.back();
    const int32 writer = writers.share_folder && is_complete && chunk.first == items_ ? holder_of(items_) : 0;
    std::string bytes = self == 0 ? std::exchange(last_chunk_, {}) : "";
    for (int64 end = 0; items_ < min(chunk.end, starts.back()); items_ = end) {
      const int32 holder = holder_of(items_);
      end = min(chunk.end, starts[holder + 1]);
      // Rank 0 asks for each piece if it writes all of them, or they would pile up in its memory.
      if (self == holder) {
        const std::string_view piece =
            own.substr((items_ - starts[self]) * type_.bytes, (end - items_) * type_.bytes);
        if (self != writer && !writers.share_folder) receive(*writers.network, writer, record_channel);
        self == writer ? void(bytes += piece) : writers.network->send(writer, record_channel, Bytes{piece});
      } else if (self == writer) {
        if (!writers.share_folder) writers.network->send(holder, record_channel, {});
        bytes += receive(*writers.network, holder, record_channel);
      }
    }
    is_last_chunk_written_ = is_complete;
    if (self != writer) continue;
    is_complete ? write(chunk, std::move(bytes), writers.threads) : void(last_chunk_ = std::move(bytes));
  }
  if (writers.network) finish_sending(*writers.network);
  cached_first_ = -1;
}

void ZarrArray::write(const Chunk& chunk, std::string bytes, ThreadPool& threads) const {
  const int64 size = chunk_items_ * type_.bytes;
  threads.post(size, [path = chunk.file, bytes = std::move(bytes), size, item_bytes = type_.bytes]() mutable {
    bytes.resize(size);  // Zarr pads a chunk at an edge
    replace_file(path, compress(bytes, item_bytes));
  });
}

void ZarrArray::write_last_chunk(ThreadPool& threads) {
  if (!std::exchange(is_last_chunk_written_, true) && !last_chunk_.empty())
    write(chunk_at(items_), last_chunk_, threads);
}

void ZarrArray::read(int64 first, int64 count, std::string& bytes) {
  for (const int64 end = first + count; first < end;) {
    const Chunk chunk = chunk_at(first);
    if (chunk.first != cached_first_) {
      const DiskFile file{chunk.file, DiskFile::Mode::read};
      const std::string packed = file.read(0, min(file.size(), 2 * chunk_items_ * type_.bytes + 1024));
      std::optional<std::string> unpacked = decompress(packed, chunk_items_ * type_.bytes);
      if (!unpacked) throw Error{chunk.file.string() + " is damaged"};
      cached_ = std::move(*unpacked);
      cached_first_ = chunk.first;
    }
    const int64 last = min(end, chunk.end);
    bytes.append(cached_, (first - chunk.first) * type_.bytes, (last - first) * type_.bytes);
    first = last;
  }
}

void ZarrArray::add_metadata(nlohmann::json& files) const {
  std::vector<int64> shape = shape_;
  shape[0] = length_;
  // With a fill value, xarray would take every item that equals it for missing.
  files[name_ + "/.zarray"] = {
      {"zarr_format", 2},       {"shape", shape},
      {"chunks", chunk_shape_}, {"dtype", type_.zarr_name},
      {"order", "C"},           {"compressor", nlohmann::json::parse(compressor_as_json)},
      {"filters", nullptr},     {"fill_value", nullptr}};
  files[name_ + "/.zattrs"] = {{"_ARRAY_DIMENSIONS", dimensions_}};
}

void ZarrArray::reopen(int64 length, bool is_first_rank) {
  length_ = length;
  items_ = length * entry_items_;
  const int64 first = chunk_at(items_).first;
  if (is_first_rank) read(first, items_ - first, last_chunk_);
  is_last_chunk_written_ = false;
}

void ZarrArray::remove_unused_files() const {
  remove_abandoned_files(folder_);
  for (const auto& entry : std::filesystem::directory_iterator{folder_}) {
    const std::string key = entry.path().filename();
    int64 index = 0;
    const bool is_chunk = std::from_chars(key.data(), key.data() + key.size(), index).ec == std::errc{};
    if (is_chunk && index * chunk_shape_[0] >= length_) remove(entry.path());
  }
}

}  // namespace stigmo::detail
