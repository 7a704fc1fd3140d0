// Stands for a simulation that you already have: its agents, its random numbers, and nothing of Stigmo.
#pragma once

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

struct Beetle {
  double x = 0;
  double y = 0;
};

class Swarm {
 public:
  Swarm(int count, int side) : beetles_(count) {
    for (Beetle& beetle : beetles_) beetle = {draw(side), draw(side)};
  }

  const std::vector<Beetle>& beetles() const { return beetles_; }

  /// Each beetle takes a step within 90 degrees of its heading.
  void walk(const std::vector<float>& headings) {
    for (std::size_t i = 0; i < beetles_.size(); ++i) {
      const double radians = (headings[i] + draw(181) - 90) * std::numbers::pi / 180;
      beetles_[i].x += std::cos(radians);
      beetles_[i].y += std::sin(radians);
    }
  }

 private:
  double draw(int bound) { return static_cast<double>(random_() % bound); }

  std::mt19937 random_{1};
  std::vector<Beetle> beetles_;
};
