#include <stigmo/objects/detail/halo.hpp>

namespace stigmo::detail {

void Halo::arrange(Device& device, const EngineRank& engine_rank, const Strips& strips, int64 pitch,
                   int32 depth) {
  const auto append = [pitch](std::vector<Rows>& box, Exchange::ByteRange last,
                              const std::vector<Rows>& more) {
    Exchange::ByteRange next{last.offset + last.bytes};
    for (const Rows rows : more) next.bytes += rows.count * pitch * int64{sizeof(float)};
    box.insert(box.end(), more.begin(), more.end());
    return next;
  };
  depth_ = depth;
  sent_.clear();
  received_.clear();
  std::vector<Exchange::Route> routes;
  for (const int32 peer : strips.neighbors(engine_rank.index(), depth)) {
    const Exchange::Route last = routes.empty() ? Exchange::Route{} : routes.back();
    routes.push_back({peer, append(sent_, last.sent, strips.shared(engine_rank.index(), peer, depth)),
                      append(received_, last.received, strips.shared(peer, engine_rank.index(), depth))});
  }
  exchange_.arrange(device, engine_rank, std::move(routes));
}

void Halo::send(Device& device, const Lattice& lattice, const float* plane) {
  std::byte* next = exchange_.begin_turn();
  for (const Rows rows : sent_) {
    const int64 bytes = rows.count * lattice.pitch * int64{sizeof(float)};
    device.copy({Space::device, next}, {Space::device, plane + lattice.offset({0, rows.first})}, {bytes},
                Stream::compute);
    next += bytes;
  }
  exchange_.send(device);
}

void Halo::receive(Device& device, const Lattice& lattice, float* plane) {
  const std::byte* next = exchange_.receive(device);
  for (const Rows rows : received_) {
    const int64 bytes = rows.count * lattice.pitch * int64{sizeof(float)};
    device.copy({Space::device, plane + lattice.offset({0, rows.first})}, {Space::device, next}, {bytes},
                Stream::compute);
    next += bytes;
  }
}

}  // namespace stigmo::detail
