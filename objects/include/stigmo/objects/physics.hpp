// Fields in physical units; see docs/physical-fields.md.
#pragma once

#include <optional>
#include <stigmo/objects/raster.hpp>
#include <string>
#include <variant>

namespace stigmo {

/// The values that the outer faces hold. A face without one lets nothing through.
struct Boundary {
  std::optional<float> all{};  ///< for each face that has no value of its own
  std::optional<float> left{};
  std::optional<float> right{};
  std::optional<float> top{};
  std::optional<float> bottom{};
  std::optional<float> front{};  ///< at z = 0
  std::optional<float> back{};
};

/// A field that follows ∂c/∂t = ∇·(D∇c) − ∇·(u c) − λc, in the units of its world's `cell_size` and `dt`.
struct Physics {
  std::variant<double, Raster<float>> diffusivity{0.0};
  double decay = 0;
  Boundary boundary{};
  /// None, or a velocity along each of the world's axes. Each is a number or the name of a field.
  std::vector<std::variant<double, std::string>> wind{};
};

}  // namespace stigmo
