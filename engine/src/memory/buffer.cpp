// Making buffers, and moving elements between them and the host's ordinary memory.
#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/raw_view.hpp>
#include <stigmo/kernels/detail/fill_kernels.hpp>
#include <utility>

#include "executor/cuda_access.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 max_buffer_bytes = int64{1} << 48;

struct BufferStorage final : Storage {
  using Storage::Storage;
  Allocation allocation;
  std::shared_ptr<void> lender;
};

OwnedRawView whole_view(std::shared_ptr<Storage> storage, Extent extent, int64 element_bytes,
                        int64 row_stride) {
  const int64 row_pitch = row_stride * element_bytes;
  RawView raw{storage, extent, element_bytes, 0, row_pitch, row_pitch * extent.height};
  // Views end with the owner, not with the last queued task, so that their errors do not depend on timing.
  return {{storage.get(),
           [storage](Storage* /*same*/) mutable { std::exchange(storage, {})->is_disowned = true; }},
          std::move(raw)};
}

template <class Word, class Replicate>
void replicate_first_element(Device& device, const Replicate& kernel, Region region, const RawView& raw) {
  constexpr int64 size = sizeof(Word);
  const Extent words{raw.bytes().width / size, raw.extent.height, raw.extent.depth};
  const Span<Word, 3> box{static_cast<Word*>(const_cast<void*>(region.data)), words, region.row_pitch / size,
                          region.slice_pitch / size};
  device.launch(kernel, words, box, static_cast<uint32>(raw.element_bytes / size));
}

void fill_region(Device& device, Region region, const RawView& raw, const std::string& element) {
  const Extent bytes = raw.bytes();
  if (region.space == Space::host) {
    std::string row;
    for (int64 x = 0; x < raw.extent.width; ++x) row += element;
    device.synchronize(Stream::compute);
    for (int64 i = 0; i < bytes.height * bytes.depth; ++i) {
      copy_on_host(region.from({0, i % bytes.height, i / bytes.height}), {Space::host, row.data()},
                   {bytes.width});
    }
  } else if (region.is_packed(bytes) && element.find_first_not_of('\0') == std::string::npos) {
    device.clear(const_cast<void*>(region.data), bytes.count());
  } else {
    device.copy(region, {Space::host, element.data()}, {raw.element_bytes}, Stream::compute);
    if ((reinterpret_cast<int64>(region.data) | raw.element_bytes | region.row_pitch) % 4 == 0) {
      replicate_first_element<uint32>(device, replicate_words_kernel, region, raw);
    } else {
      replicate_first_element<uint8>(device, replicate_bytes_kernel, region, raw);
    }
  }
}

}  // namespace

OwnedRawView allocate_view(Executor& executor, int rank, Extent extent, int64 element_bytes, Space space) {
  check_extent(extent, rank, max_buffer_bytes / element_bytes, "a buffer");
  const auto bytes = static_cast<uint64>(extent.count() * element_bytes);
  const auto storage = std::make_shared<BufferStorage>(
      executor,
      fmt::format("a {}buffer of {} elements", space == Space::host ? "host " : "", describe(extent, rank)));
  storage->allocation = {executor, bytes, storage->name(), space};
  storage->data = storage->allocation.as<std::byte>();
  storage->space = space;

  if (space == Space::device) {
    executor.submit({{writes(storage)}},
                    [data = storage->data, bytes](Device& device) { device.clear(data, bytes); });
  }
  return whole_view(storage, extent, element_bytes, extent.width);
}

OwnedRawView borrow_view(Executor& executor, void* data, int rank, Extent extent, int64 row_stride,
                         int64 element_bytes, int64 alignment, std::shared_ptr<void> keep_alive) {
  if (row_stride == 0) row_stride = extent.width;
  check_extent(extent, rank, max_buffer_bytes / element_bytes, "borrowed memory");
  check_extent({row_stride, extent.height, extent.depth}, rank, max_buffer_bytes / element_bytes,
               "borrowed memory");
  if (row_stride < extent.width) {
    throw InputError{fmt::format("rows of {} elements cannot lie {} apart", extent.width, row_stride)};
  }
  bool is_reachable = data != nullptr && reinterpret_cast<int64>(data) % alignment == 0;
  executor.with_device([&](Device& device) {
    if (is_reachable && device.cuda()) is_reachable = device.cuda()->can_reach(data);
  });
  if (!is_reachable && extent.count() != 0) {
    throw InputError{
        fmt::format("cannot borrow {}: it is not aligned memory of {}", data, executor.info().label)};
  }
  const auto storage = std::make_shared<BufferStorage>(
      executor, fmt::format("borrowed memory of {} elements", describe(extent, rank)));
  storage->data = static_cast<std::byte*>(data);
  storage->lender = std::move(keep_alive);
  return whole_view(storage, extent, element_bytes, row_stride);
}

Future<void> fill_view(const RawView& raw, const void* element) {
  const auto storage = raw.lock();
  std::string bytes{static_cast<const char*>(element), static_cast<std::size_t>(raw.element_bytes)};
  return storage->executor().submit({{writes(storage)}},
                                    [raw, storage, bytes = std::move(bytes)](Device& device) {
                                      if (raw.extent.count() != 0)
                                        fill_region(device, raw.region_in(*storage), raw, bytes);
                                    });
}

Future<void> upload_view(const RawView& raw, const void* from, int64 count) {
  const auto storage = raw.lock();
  if (count != raw.extent.count()) {
    throw InputError{fmt::format("{} values were given for {} elements of {}", count, describe(raw.extent),
                                 storage->name())};
  }
  if (count == 0) return storage->executor().submit({{reads(storage)}}, [](Device& /*device*/) {});
  Future<void> last;
  const auto* next = static_cast<const std::byte*>(from);
  for_each_piece(raw.bytes(), max_staged_bytes, [&](Index3 origin, Extent bytes) {
    std::vector<std::byte> staged{next, next + bytes.count()};
    next += bytes.count();
    last = storage->executor().submit({{writes(storage)}, static_cast<uint64>(bytes.count())},
                                      [=, staged = std::move(staged)](Device& device) {
                                        device.copy(raw.region_in(*storage).from(origin),
                                                    {Space::host, staged.data()}, bytes, Stream::compute);
                                      });
  });
  return last;
}

void read_view(Device& device, const RawView& raw, const Storage& locked, void* to) {
  device.copy({Space::host, to}, raw.region_in(locked), raw.bytes(), Stream::compute);
  device.synchronize(Stream::compute);
}

}  // namespace stigmo::detail
