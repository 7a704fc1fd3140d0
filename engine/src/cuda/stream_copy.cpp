#include "cuda/stream_copy.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 max_pitch = 0x7FFF'FFFF;

void copy_contiguous(CUstream stream, Region to, Region from, int64 bytes, PeerContexts peers) {
  const CUdeviceptr target = device_address(to.data);
  const CUdeviceptr source = device_address(from.data);
  if (peers.from) {
    driver().MemcpyPeerAsync(target, peers.to, source, peers.from, bytes, stream);
  } else if (from.space == Space::host) {
    driver().MemcpyHtoDAsync(target, from.data, bytes, stream);
  } else if (to.space == Space::host) {
    driver().MemcpyDtoHAsync(const_cast<void*>(to.data), source, bytes, stream);
  } else {
    driver().MemcpyDtoDAsync(target, source, bytes, stream);
  }
}

template <class Description>
Description describe_box(Region to, Region from, Extent bytes) {
  const auto type = [](Region end) {
    return end.space == Space::host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  };
  const auto rows = [&](Region end) {
    return bytes.depth == 1 ? bytes.height : end.slice_pitch / end.row_pitch;
  };
  Description box{};
  box.srcMemoryType = type(from);
  box.srcHost = from.data;
  box.srcDevice = device_address(from.data);
  box.srcPitch = from.row_pitch;
  box.srcHeight = rows(from);
  box.dstMemoryType = type(to);
  box.dstHost = const_cast<void*>(to.data);
  box.dstDevice = device_address(to.data);
  box.dstPitch = to.row_pitch;
  box.dstHeight = rows(to);
  box.WidthInBytes = bytes.width;
  box.Height = bytes.height;
  box.Depth = bytes.depth;
  return box;
}

}  // namespace

void copy_on_stream(CUstream stream, Region to, Region from, Extent bytes, PeerContexts peers) {
  if (bytes.count() == 0) return;
  to = to.pitched(bytes);
  from = from.pitched(bytes);
  if (to.is_packed(bytes) && from.is_packed(bytes)) {
    copy_contiguous(stream, to, from, bytes.count(), peers);
  } else if (max(to.row_pitch, from.row_pitch) > max_pitch) {
    for (int64 row = 0; row < bytes.height * bytes.depth; ++row) {
      const Index3 at{0, row % bytes.height, row / bytes.height};
      copy_contiguous(stream, to.from(at), from.from(at), bytes.width, peers);
    }
  } else if (peers.from) {
    auto box = describe_box<CUDA_MEMCPY3D_PEER>(to, from, bytes);
    box.dstContext = peers.to;
    box.srcContext = peers.from;
    driver().Memcpy3DPeerAsync(&box, stream);
  } else {
    const auto box = describe_box<CUDA_MEMCPY3D>(to, from, bytes);
    driver().Memcpy3DAsync(&box, stream);
  }
}

}  // namespace stigmo::detail
