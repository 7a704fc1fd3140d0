// A simulation keeps its own agents and gives their scent to Stigmo. They climb it, and so they gather.
#include <iostream>
#include <stigmo/stigmo.hpp>

#include "swarm.hpp"

int main() {
  constexpr int side = 128;
  Swarm swarm{500, side};

  stigmo::Registry registry;  // every GPU, or else the CPU
  const stigmo::PheromoneGrid scent{registry,
                                    {.width = side, .height = side, .diffusion = 0.8F, .evaporation = 0.05F}};

  std::vector<stigmo::Position> positions;
  for (int tick = 0; tick < 100; ++tick) {
    positions.clear();
    for (const Beetle& beetle : swarm.beetles()) positions.emplace_back(beetle.x, beetle.y);

    scent.deposit(positions, 1.0F);             // queued
    scent.step();                               // queued
    swarm.walk(scent.uphill(positions).get());  // waits
  }

  const stigmo::FieldSummary summary = scent.summary().get();
  std::cout << "total " << std::lround(summary.sum) << ", peak " << summary.max << '\n';
}
