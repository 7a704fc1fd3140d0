// The driver's functions that copy and fill.
#include <cstring>

#include "machine.hpp"

using namespace simulated;

namespace {

struct Box {
  std::uint64_t width, height = 1, depth = 1;
};

/// One end of a copy.
struct End {
  std::uint64_t address;
  std::uint64_t pitch = 0, rows = 0;  ///< bytes from row to row, and rows from slice to slice
  enum { host, device, peer, any } expected = any;

  std::uint64_t span(const Box& box) const {
    return ((box.depth - 1) * rows + box.height - 1) * pitch + box.width;
  }
};

/// Checks an end as the call is made. Returns null for pageable memory.
Allocation* inspect(const End& end, const Box& box, int device) {
  const bool on_device = AddressSpace::is_on_device(end.address);
  require(end.expected == End::any || on_device == (end.expected != End::host) ||
              machine().memory.holder(end.address),
          "an address is of the wrong kind of memory");
  require(end.address != 0, "an address is null");
  require(box.height == 1 || end.pitch >= box.width, "a pitch is less than the width");
  require(box.depth == 1 || end.rows >= box.height, "a slice is lower than the copy");
  if (!on_device && !machine().memory.holder(end.address)) return nullptr;
  try {
    Allocation& allocation = machine().memory.find(end.address, end.span(box));
    if (end.expected == End::device) allocation.require_rights(device);
    return &allocation;
  } catch (Failure& failure) {
    failure.code = CUDA_ERROR_INVALID_VALUE;
    throw;
  }
}

std::byte* reach_row(const End& end, bool pageable, std::uint64_t y, std::uint64_t z, std::uint64_t width,
                     Access access, const Operation& operation) {
  const std::uint64_t address = end.address + (z * end.rows + y) * end.pitch;
  if (pageable) return reinterpret_cast<std::byte*>(address);
  Allocation& allocation = machine().memory.find(address, width);
  const std::uint64_t offset = address - allocation.address;
  allocation.history.record(operation, access, offset, offset + width);
  return allocation.bytes(offset, width);
}

/// Like the real driver, takes pageable memory before it returns, and fills it before it returns.
void copy(const End& to, End from, const Box& box, CUstream handle) {
  Stream& stream = current_stream(handle);
  if (box.width == 0 || box.height == 0 || box.depth == 0) return;
  Allocation* const target = inspect(to, box, stream.device);
  Allocation* const source = inspect(from, box, stream.device);
  require(!target || target != source || box.height * box.depth > 1 ||
              std::max(to.address, from.address) - std::min(to.address, from.address) >= box.width,
          "the two ranges overlap");
  const bool crosses =
      target && source && !target->pinned && !source->pinned && target->device != source->device;
  const Switches& switches = machine().switches;
  const bool writes =
      !crosses || !(switches.peer_copies_write_nothing ||
                    (switches.opened_pools_lose_copies && target->pooled && target->peers->any()));

  std::shared_ptr<std::vector<std::byte>> staged;
  if (!source) {
    const auto* bytes = reinterpret_cast<const std::byte*>(from.address);
    staged = std::make_shared<std::vector<std::byte>>(bytes, bytes + from.span(box));
    from.address = number_of(staged->data());
  }
  enqueue(stream, [=, to_pageable = !target](const Operation& operation) {
    for (std::uint64_t z = 0; z < box.depth; ++z) {
      for (std::uint64_t y = 0; y < box.height; ++y) {
        const std::byte* row = reach_row(from, staged != nullptr, y, z, box.width, Access::read, operation);
        std::byte* place = reach_row(to, to_pageable, y, z, box.width, Access::write, operation);
        if (writes) std::memmove(place, row, box.width);
      }
    }
  });
  for (const std::uint64_t address : {to.address, from.address}) {
    if (Allocation* used = machine().memory.holder(address))
      used->queued_copies.join(stream.clock.only(stream.index));
  }
  if (target) return;
  machine().timeline.wait_for(stream.clock);
  require_no_fault(stream.device);
}

template <class Description>
void copy_box(const Description& d, CUstream stream, decltype(End::expected) on_device) {
  const auto end = [&](CUmemorytype type, const void* host, CUdeviceptr device, std::uint64_t x,
                       std::uint64_t y, std::uint64_t z, std::uint64_t pitch, std::uint64_t rows) {
    require(type != CU_MEMORYTYPE_ARRAY, "arrays are not modeled");
    require(pitch <= 0x7fffffff || d.Height * d.Depth == 1, "a pitch is above the device's limit");
    const std::uint64_t base = type == CU_MEMORYTYPE_HOST ? number_of(host) : device;
    return End{base + (z * rows + y) * pitch + x, pitch, rows,
               type == CU_MEMORYTYPE_HOST     ? End::host
               : type == CU_MEMORYTYPE_DEVICE ? on_device
                                              : End::any};
  };
  copy(end(d.dstMemoryType, d.dstHost, d.dstDevice, d.dstXInBytes, d.dstY, d.dstZ, d.dstPitch, d.dstHeight),
       end(d.srcMemoryType, d.srcHost, d.srcDevice, d.srcXInBytes, d.srcY, d.srcZ, d.srcPitch, d.srcHeight),
       {d.WidthInBytes, d.Height, d.Depth}, stream);
}

void fill(CUdeviceptr address, unsigned value, unsigned element_bytes, std::size_t count, CUstream handle) {
  Stream& stream = current_stream(handle);
  if (count > 0) submit(stream, prepare_fill({address, 0, value, element_bytes, count, 1}, stream.device));
}

void require_owner(CUdeviceptr address, CUcontext context) {
  const Allocation* allocation = machine().memory.holder(address);
  if (allocation && allocation->device != device_of(context)) {
    violate(CUDA_ERROR_INVALID_VALUE, "wrong context: the memory is device {}'s", allocation->device);
  }
}

}  // namespace

Command simulated::prepare_fill(const CUDA_MEMSET_NODE_PARAMS& description, int device) {
  const unsigned size = description.elementSize;
  require(size == 1 || size == 2 || size == 4, "an element must have 1, 2 or 4 bytes");
  require(description.dst % size == 0, "the address is misaligned");
  const End end{description.dst, description.pitch, 0, End::device};
  const Box box{description.width * size, description.height};
  require(box.width > 0 && box.height > 0, "there is nothing to fill");
  inspect(end, box, device);
  return {current_call(), device, false, [=, value = description.value](const Operation& operation) {
            for (std::uint64_t y = 0; y < box.height; ++y) {
              std::byte* row = reach_row(end, false, y, 0, box.width, Access::write, operation);
              std::memcpy(row, &value, size);
              for (std::uint64_t done = size; done < box.width; done *= 2) {
                std::memcpy(row + done, row, std::min(done, box.width - done));
              }
            }
          }};
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, std::size_t bytes, CUstream stream) {
  return call([&] { copy({dst}, {src}, {bytes}, stream); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void* src, std::size_t bytes, CUstream stream) {
  return call([&] { copy({dst, 0, 0, End::device}, {number_of(src), 0, 0, End::host}, {bytes}, stream); });
}

CUresult cuMemcpyDtoHAsync(void* dst, CUdeviceptr src, std::size_t bytes, CUstream stream) {
  return call([&] { copy({number_of(dst), 0, 0, End::host}, {src, 0, 0, End::device}, {bytes}, stream); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, std::size_t bytes, CUstream stream) {
  return call([&] { copy({dst, 0, 0, End::device}, {src, 0, 0, End::device}, {bytes}, stream); });
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dst, CUcontext dst_context, CUdeviceptr src, CUcontext src_context,
                           std::size_t bytes, CUstream stream) {
  return call([&] {
    require_owner(dst, dst_context);
    require_owner(src, src_context);
    copy({dst, 0, 0, End::peer}, {src, 0, 0, End::peer}, {bytes}, stream);
  });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* description, CUstream stream) {
  return call([&] { copy_box(*description, stream, End::device); });
}

CUresult cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* description, CUstream stream) {
  return call([&] {
    require_owner(description->dstDevice, description->dstContext);
    require_owner(description->srcDevice, description->srcContext);
    copy_box(*description, stream, End::peer);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char value, std::size_t count, CUstream stream) {
  return call([&] { fill(dst, value, sizeof value, count, stream); });
}

CUresult cuMemsetD32Async(CUdeviceptr dst, unsigned value, std::size_t count, CUstream stream) {
  return call([&] { fill(dst, value, sizeof value, count, stream); });
}
