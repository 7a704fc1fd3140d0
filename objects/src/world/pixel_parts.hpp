#pragma once

#include <stigmo/engine/detail/staging.hpp>
#include <stigmo/kernels/detail/output/pixels.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// The rows of pixels that have cells of a strip.
Rows pixel_rows_of(const PixelGrid& grid, const Domain& domain);

/// The pixels of a picture on their way from the engines. They wait in pinned memory, so that the host's
/// share of the work takes no engine's time. A whole world gives finished values, and each strip of a split
/// one a part.
class PixelParts {
 public:
  PixelParts(Network* network, const PixelGrid& grid) : network_{network}, grid_{grid} {}

  // Only tasks call the next two.

  /// Returns memory in which a kernel writes a value for each pixel.
  float* add_finished(const WorldState& world);
  template <class Pixel>
  void add_part(Device& device, const WorldState& strip, Rows rows, const Pixel* on_device) {
    const int64 count = int64{grid_.columns()} * rows.count;
    auto memory =
        std::make_shared<Staging>(strip.executor(), count * sizeof(Pixel), "a picture of " + strip.name());
    device.read(reinterpret_cast<Pixel*>(memory->data), on_device, count);
    const std::lock_guard lock{mutex_};
    parts_[strip.engine_rank.index()] = {rows, std::move(memory)};
  }

  bool is_finished() const { return !finished_.empty(); }
  std::vector<float> finished(std::size_t index) const;

  /// On rank 0, calls `take(cell, pixel)` row by row, with the parts of all strips merged in their order.
  template <class Pixel, class Merge, class Take>
  void for_each_pixel(const Merge& merge, const Take& take) const {
    const auto parts = gather(sizeof(Pixel));
    std::vector<Pixel> row(grid_.columns());
    for (int32 y = 0; is_first_rank(network_) && y < grid_.rows(); ++y) {
      std::ranges::fill(row, Pixel{});
      for (const auto& [rows, bytes] : parts) {
        if (y < rows.first || y >= rows.end()) continue;
        const char* const first = &bytes[sizeof(Pixel) * row.size() * (y - rows.first)];
        for (std::size_t x = 0; x < row.size(); ++x)
          merge(row[x], value_from_bytes<Pixel>({first + x * sizeof(Pixel), sizeof(Pixel)}));
      }
      for (int32 x = 0; x < grid_.columns(); ++x) take(Cell{x, y}, row[x]);
    }
  }

 private:
  /// All ranks call this, and rank 0 gets every strip's part.
  std::vector<std::pair<Rows, Bytes>> gather(std::size_t pixel_bytes) const;

  Network* network_;
  PixelGrid grid_;
  std::vector<std::shared_ptr<Staging>> finished_;
  std::mutex mutex_;
  std::map<int32, std::pair<Rows, std::shared_ptr<Staging>>> parts_;  ///< by strip
};

}  // namespace stigmo::detail
