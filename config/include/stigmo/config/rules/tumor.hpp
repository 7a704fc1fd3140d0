#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A cell of a tumor spheroid. It pushes away the cells that it overlaps, takes up oxygen, divides where that
/// is plentiful and there is room, and dies where it is scarce. A dead cell stays, and is pushed like any
/// other. Lengths and rates are in the world's units. The defaults are for µm, minutes and mmHg.
struct TumorCell {
  bool is_dead;

  struct Env {
    PopulationRef<TumorCell> cells;
    ExchangeRef oxygen;
    FieldRef necrosis;  ///< counts the cells that have died there
    float diameter = 17;
    float repulsion = 10;  ///< the speed at which a cell leaves another in the very same place
    float uptake = 10;
    float plentiful = 10;
    float scarce = 5;
    float division_rate = 0.3F;
    float death_rate = 0.2F;
    float max_overlap = 1;  ///< for division, summed over its neighbors, in diameters
    int reach = 1;          ///< the diameter in cells of the world, rounded up
    Counter divisions;
    Counter deaths;
  };

  void step(Self& me, const Env& env) {
    const float diameter = env.diameter / me.cell_size();
    float push[3] = {};
    float overlaps = 0;
    for (const auto& other : me.neighbors(env.cells, diameter)) {
      const float overlap = 1 - other.distance() / diameter;
      const float force = other.distance() > 0 ? overlap / other.distance() : 0;
      push[0] -= force * other.dx();
      push[1] -= force * other.dy();
      push[2] -= force * other.dz();
      overlaps += overlap;
    }
    if (!is_dead) live(me, env, diameter, overlaps);
    // A cell never goes further in one step than its own radius.
    const float strongest = max(max(abs(push[0]), abs(push[1])), max(abs(push[2]), 1e-6F));
    const float scale = min(env.repulsion * me.interval() / me.cell_size(), diameter / 2 / strongest);
    me.move_by(scale * push[0], scale * push[1], scale * push[2]);
  }

  void live(Self& me, const Env& env, float diameter, float overlaps) {
    const float oxygen = me.sense(env.oxygen);
    if (oxygen < env.scarce && me.chance("death", env.death_rate * me.interval())) {
      is_dead = true;
      me.count(env.deaths);
      me.deposit(env.necrosis, 1);
      return;
    }
    me.take_up(env.oxygen, env.uptake);
    if (oxygen < env.plentiful || overlaps > env.max_overlap ||
        !me.chance("division", env.division_rate * me.interval()))
      return;
    // The daughter lies half a diameter away, in a direction that is uniform on the sphere.
    const float up = me.uniform("latitude", -1, 1);
    const Direction around = direction_of(me.uniform("longitude", 0, 360));
    const float level = diameter / 2 * sqrt(1 - up * up);
    if (me.give_birth_at(*this, level * around.x, level * around.y, diameter / 2 * up))
      me.count(env.divisions);
  }
};
STIGMO_AGENT(TumorCell, state(is_dead),
             env(cells, oxygen, necrosis, diameter, repulsion, uptake, plentiful, scarce, division_rate,
                 death_rate, max_overlap, reach, divisions, deaths),
             reach(reach), births());

}  // namespace stigmo::rules
