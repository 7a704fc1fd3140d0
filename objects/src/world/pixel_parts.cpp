#include "world/pixel_parts.hpp"

namespace stigmo::detail {

Rows pixel_rows_of(const PixelGrid& grid, const Domain& domain) {
  const Layers layers = domain.shape.layers;
  if (layers.is_volume()) {
    const bool is_seen =
        overlap(domain.own_rows(), {grid.z * layers.height, grid.depth * layers.height}).count > 0;
    return {0, is_seen ? grid.rows() : 0};
  }
  const Rows cells = overlap(domain.own_rows(), {grid.y, grid.height});
  if (cells.count == 0) return {};
  const int32 first = (cells.first - grid.y) / grid.side;
  return {first, (cells.end() - 1 - grid.y) / grid.side + 1 - first};
}

float* PixelParts::add_finished(const WorldState& world) {
  finished_.push_back(std::make_shared<Staging>(
      world.executor(), sizeof(float) * grid_.columns() * grid_.rows(), "a picture of " + world.name()));
  return reinterpret_cast<float*>(finished_.back()->data);
}

std::vector<float> PixelParts::finished(std::size_t index) const {
  const auto held = finished_[index]->hold();
  const auto* const first = reinterpret_cast<const float*>(finished_[index]->data);
  return {first, first + int64{grid_.columns()} * grid_.rows()};
}

std::vector<std::pair<Rows, Bytes>> PixelParts::gather(std::size_t pixel_bytes) const {
  std::vector<std::pair<Rows, Bytes>> all;
  for (const auto& [strip, part] : parts_) {
    const auto held = part.second->hold();
    all.emplace_back(part.first, Bytes{reinterpret_cast<const char*>(part.second->data),
                                       pixel_bytes * grid_.columns() * part.first.count});
  }
  // This also keeps other ranks from running ahead, and their parts from piling up.
  const std::vector<std::size_t> counts = all_gather_values(network_, all.size());
  if (!is_first_rank(network_)) {
    for (const auto& [rows, bytes] : std::exchange(all, {}))
      network_->send(0, job_channel, value_to_bytes(rows) + bytes);
    finish_sending(*network_);
    return all;
  }
  for (int32 rank = 1; rank < std::ssize(counts); ++rank) {
    for (std::size_t part = 0; part < counts[rank]; ++part) {
      const Bytes message = receive(*network_, rank, job_channel);
      all.emplace_back(value_from_bytes<Rows>(message), message.substr(sizeof(Rows)));
    }
  }
  return all;
}

}  // namespace stigmo::detail
