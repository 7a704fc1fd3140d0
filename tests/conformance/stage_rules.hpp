// Cell rules that use all that a cell can do, for comparing fused passes with plain launches.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace probes {

/// Looks around in every way, at whole and at fractional offsets.
struct Surveyor {
  struct Env {
    stigmo::FieldRef level;
    stigmo::ConstFieldRef ground;
    int radius = 1;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    if (here.chance("rest", 0.1F)) return;
    const auto radius = static_cast<float>(env.radius);
    const float dx = here.uniform("dx", -radius, radius);
    const float looks = here.sense_at(env.level, dx, -0.5F) + here.sense_at(env.ground, -radius, radius) +
                        (here.is_open_at(1, -1) ? 0.25F : 0) + (here.is_open_at(dx, 0.75F) ? 0.125F : 0);
    const float queries = here.window_mean(env.level, env.radius) + here.gradient(env.ground).x +
                          here.uphill(env.ground, "tie") / 1024;
    const auto place =
        static_cast<int>(here.tick()) + here.cell().x * here.height() + here.cell().y - here.width();
    here.set(env.level, (looks + queries) / 4 + static_cast<float>(place % 7) / 16);
  }
};
STIGMO_CELL_RULE(Surveyor, env(level, ground, radius), reach(radius));

/// Adds 1 to each cell. In step `bad_step`, the cells of the third column do wrong.
struct Riser {
  struct Env {
    stigmo::FieldRef level;
    int bad_step = 0;
    int offence = 0;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    if (here.tick() + 1 == env.bad_step && here.cell().x == 2) {
      const float wrong = env.offence == 0   ? stigmo::sqrt(-here.x())
                          : env.offence == 1 ? -2e30F
                          : env.offence == 2 ? here.sense_at(env.level, 0.25F, 0)
                                             : here.uphill(env.level);
      here.set(env.level, wrong);
    }
    here.set(env.level, here.sense(env.level) + 1);
  }
};
STIGMO_CELL_RULE(Riser, env(level, bad_step, offence));

/// Counts the ordered triples of its neighbors, with three loops over one search.
struct Nester {
  int triples;

  struct Env {
    stigmo::PopulationRef<> others;
  };

  void step(stigmo::Self& me, const Env& env) {
    const auto all = me.neighbors(env.others, 3);
    for (const auto& a : all) {
      for (const auto& b : all) {
        for (const auto& c : all) triples += a.id() != b.id() && b.id() != c.id() && a.id() != c.id();
      }
    }
  }
};
STIGMO_AGENT(Nester, state(triples), env(others), reach(3));

}  // namespace probes
