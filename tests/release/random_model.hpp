// Models that are drawn at random from a seed, and that between them use every feature of a model file.
#pragma once

#include <stigmo/config/model.hpp>

#include "support/scratch.hpp"

namespace stigmo::test {

/// The seeds up to this one gave the models whose digests are pinned in data/digests.txt. Those models never
/// change, so a feature that is added later appears only in the models of larger seeds.
inline constexpr uint64 last_pinned_seed = 48;

struct RandomModel {
  std::string text;  ///< of the model file, for a failure's message
  Model model;
  bool is_large;  ///< large enough for agents to be sorted, and too large for a simulated GPU
};

/// Writes the model and its maps into `folder`, and loads it.
RandomModel random_model(uint64 seed, const Scratch& folder);

}  // namespace stigmo::test
