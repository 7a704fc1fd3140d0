// Scales that map values to colors or to positions, and how they are fitted to the frames of a view.
#pragma once

#include <cmath>

#include "figure/frame.hpp"

namespace stigmo::detail {

struct TickMark {
  double value;
  std::string label;
};

struct ValueScale {
  ScaleKind kind = ScaleKind::linear;
  double low = 0;
  double high = 1;

  /// From 0 to 1.
  double share(double value) const;
  /// About `count` round values.
  std::vector<TickMark> ticks(int count) const;
};

/// Finds one scale for the values of any number of frames.
class ScaleFitter {
 public:
  void add(std::span<const float> values);
  ValueScale fit(const Coloring& coloring) const;
  ValueRange extremes() const { return {low_, highest_}; }

 private:
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;  ///< without each frame's few highest values
  double highest_ = -HUGE_VAL;
  double median_ = 0;  ///< of the positive values, in the last frame that has any
};

/// How a layer is drawn in every frame of an animation.
struct LayerStyle {
  ValueScale values;
  ValueScale densities;
  std::size_t max_marks = 0;  ///< in all layers of one frame together
  bool has_marks = false;
  bool has_density = false;
  std::optional<ValueRange> categories;  ///< the first and the last value, if each has a color of its own
};

class StyleFitter {
 public:
  explicit StyleFitter(const ViewDescription& view) : view_{view}, layers_(view.layers.size()) {}

  void add(const Frame& frame);
  std::vector<LayerStyle> fit() const;

 private:
  struct Layer {
    ScaleFitter values;
    ScaleFitter densities;
    bool has_marks = false;
    bool has_density = false;
  };

  const ViewDescription& view_;
  std::vector<Layer> layers_;
  std::size_t max_marks_ = 0;
};

}  // namespace stigmo::detail
