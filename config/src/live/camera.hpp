#pragma once

#include <chrono>

#include "figure/layer_colors.hpp"
#include "live/message.hpp"

namespace stigmo::detail {

/// Takes the pictures of one page. The ranges of their colors only grow while the page shows one view of one
/// world. Calls must not overlap, but may come from different threads.
class Camera {
 public:
  /// Queues the reading of what a page asks for, and returns at once.
  void capture(const World& world, const std::vector<ViewDescription>& views, const Json& request);
  /// Waits for that, describes the picture in `answer`, and returns its arrays. If a layer had too many
  /// agents to show one by one, it asks the page to try again instead.
  std::string encode(Json& answer);

 private:
  void fit_styles(const Frame& frame);

  std::pair<uint64, int32> shown_{0, -1};  ///< the world's ID, and the view's index
  ViewDescription view_;
  std::optional<StyleFitter> fitter_;
  std::vector<LayerStyle> styles_;
  std::chrono::steady_clock::time_point next_fit_;
  std::vector<bool> is_crowded_;  ///< by layer, in the last picture
  PixelGrid grid_{};
  std::vector<Readout<LayerValues>> readouts_;
};

}  // namespace stigmo::detail
