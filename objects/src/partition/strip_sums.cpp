#include "partition/strip_sums.hpp"

#include <stigmo/kernels/detail/stages/strip_kernels.hpp>

namespace stigmo::detail {

void StripSums::arrange(Device& device, Executor& executor, const EngineRank& engine_rank, int64 bytes) {
  if (bytes <= share_bytes_) return;
  share_bytes_ = bytes;
  engine_rank_ = engine_rank;
  sums_ = {executor, 2 * static_cast<uint64>(bytes), "the sums of a split world"};
  shares_.arrange_with_all(device, engine_rank, bytes);
}

void StripSums::add(Device& device, const void* share, int64 bytes, int64 summed_bytes) {
  device.copy({Space::device, shares_.begin_turn()}, {Space::device, share}, {bytes}, Stream::compute);
  shares_.send(device);
  const Shares shares{reinterpret_cast<const uint64*>(shares_.outbox()),
                      reinterpret_cast<const uint64*>(shares_.receive(device)),
                      static_cast<int32>(share_bytes_ / sizeof(uint64)),
                      engine_rank_.index(),
                      engine_rank_.communicator_size(),
                      static_cast<int32>(summed_bytes / sizeof(uint64))};
  device.launch(add_shares_kernel, {bytes / int64{sizeof(uint64)}}, shares, sums_.as<uint64>());
}

}  // namespace stigmo::detail
