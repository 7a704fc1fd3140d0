#pragma once

#include <stigmo/objects/floats.hpp>

namespace stigmo {

/// Where to sample a series, and what to look for there.
struct PatternTemplate {
  /// Each at least 1. Gaps 1, 3, 2 sample at offsets 0, 1, 4, 6.
  std::vector<int64> gaps{};
  /// Any number of cluster centers, end to end, each with a value for every offset.
  std::vector<float> centers{};
};

/// Counts, for each position in `series`, the matches that sample it. A match is a template, a start at which
/// it fits, and one of its centers at a Euclidean distance of at most `error` from the samples. The counts
/// are the same on every engine. A wrong argument throws InputError at once.
///
///   const stigmo::PatternTemplate peak{.gaps = {1, 3}, .centers = {0, 1, 0}};
///   const auto counts = stigmo::heat_map(engine, series, {peak}, 0.1f).get();
Future<std::vector<uint32>> heat_map(Engine& engine, const Floats& series, Items<PatternTemplate> templates,
                                     float error);

}  // namespace stigmo
