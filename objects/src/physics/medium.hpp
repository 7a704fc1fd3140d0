// What a physical field's options come to in units of cells and steps.
#pragma once

#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/detail/stored_map.hpp>
#include <stigmo/objects/world_options.hpp>

namespace stigmo::detail {

struct Medium {
  struct Wind {
    double velocity = 0;
    std::string field_name{};  ///< in place of the velocity
    std::size_t field = 0;     ///< its index, once the plan is linked
  };

  /// `map`, if there is one, takes the place of the diffusivity in `physics`. Throws InputError.
  Medium(const Physics& physics, std::shared_ptr<const StoredMap> diffusivities, const WorldOptions& world,
         const FieldShape& field_shape);

  bool has_fixed_face() const;
  bool has_wind_field() const;

  Physics given;  ///< with a diffusivity of 0 in place of a map
  FieldShape shape;
  std::shared_ptr<const StoredMap> map;  ///< null if the diffusivity is the same everywhere
  double largest_diffusivity = 0;
  double diffusion_number;  ///< D·dt/dx², for that diffusivity
  double decay_number;      ///< λ·dt
  double courant_per_velocity;
  Faces faces{};
  std::array<Wind, 3> wind{};
};

/// Null unless the field is physical. The arguments are those of `add_field`. Throws InputError.
std::shared_ptr<const Medium> medium_of(const WorldOptions& world, const FieldShape& shape,
                                        const std::string& name, const FieldOptions& options,
                                        std::shared_ptr<const StoredMap> diffusivities);

}  // namespace stigmo::detail
