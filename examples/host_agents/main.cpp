// Agents that live in your own code, with their scent on an engine: they climb it, and so they gather.
#include <cmath>
#include <iostream>
#include <numbers>
#include <random>
#include <stigmo/stigmo.hpp>

int main() {
  stigmo::Registry registry;  // every GPU, or else the CPU
  const stigmo::PheromoneGrid scent{registry,
                                    {.width = 128, .height = 128, .diffusion = 0.8F, .evaporation = 0.05F}};

  std::mt19937 random{1};
  std::vector<stigmo::Position> agents(500);
  for (auto& agent : agents) agent = {random() % 128, random() % 128};

  for (int tick = 0; tick < 100; ++tick) {
    scent.deposit(agents, 1.0F);                       // queued
    scent.step();                                      // queued
    const auto headings = scent.uphill(agents).get();  // waits
    for (std::size_t i = 0; i < agents.size(); ++i) {
      const double degrees = headings[i] + static_cast<double>(random() % 181) - 90;
      agents[i].x += std::cos(degrees * std::numbers::pi / 180);
      agents[i].y += std::sin(degrees * std::numbers::pi / 180);
    }
  }

  const stigmo::FieldSummary summary = scent.summary().get();
  std::cout << "total " << std::lround(summary.sum) << ", peak " << summary.max << '\n';
}
