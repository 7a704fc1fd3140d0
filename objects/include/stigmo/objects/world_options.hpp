#pragma once

#include <limits>
#include <stigmo/objects/physics.hpp>
#include <stigmo/objects/population.hpp>

namespace stigmo {

struct WorldOptions {
  int64 width = 0;  ///< as for a grid, and with agents at most 2^20
  int64 height = 0;
  Edges edges = Edges::torus;
  uint64 seed = 0;
  NeighborTable table{};  ///< agents and cell rules need square cells, with or without walls
  std::string name{};     ///< for logs and errors
  Placement placement{};
  bool split = false;  ///< into strips of rows, over all engines of the registry; see docs/scaling.md
  /// Agents carry the rounding error of each move into the next, so slow agents keep their speed anywhere.
  bool fine_positions = false;
  /// Rules from headers are checked for undefined behavior as they run, which is slow and needs CPU engines.
  bool check = false;
  /// About how much device memory the world will need, for placement. With 0, that of one field is assumed.
  uint64 expected_bytes = 0;
  int64 depth = 0;  ///< as for a grid
  /// The side of a cell and the time of a step, in the units of physical fields and of exchange.
  double cell_size = 1;
  double dt = 1;
};

struct FieldOptions {
  float diffusion = 0;
  float evaporation = 0;
  int32 neighbors = 8;
  /// The field is emptied before each step's deposits are added, so agents sense only those of the step
  /// before.
  bool transient = false;
  std::optional<Physics> physics{};  ///< in place of `diffusion` and `evaporation`
};

struct CellRuleOptions {
  int64 every = 1;  ///< the rule acts in steps 0, `every`, 2 × `every` and so on
};

/// Cells that get a value every step, after the deposits and before cell rules and diffusion.
struct Source {
  std::vector<Cell> cells;  ///< a repeated cell counts once; walls are left out
  float value = 0;
  bool holds = false;             ///< the cells are set to the value; otherwise it is added to them
  std::vector<Cell3> cells_3d{};  ///< in a volume, in place of `cells`
};

/// The condition is met when the quantity is `at_most` or less, or `at_least` or more.
struct StopCondition {
  /// "fields.NAME.sum", "agents.NAME.count", "agents.NAME.COUNTER", "cells.NAME.COUNTER", or
  /// "agents.NAME.MEMBER." and one of sum, mean, min and max.
  std::string quantity;
  double at_most = -std::numeric_limits<double>::infinity();
  double at_least = std::numeric_limits<double>::infinity();
};

struct MeasureValue {
  std::string name;
  double value = 0;
};

/// Fields and populations are in the order in which they were added.
struct WorldSummary {
  struct Field : FieldSummary {
    std::string name;
  };

  int64 steps = 0;       ///< taken since the world began
  bool stopped = false;  ///< by a stop condition
  uint64 digest = 0;     ///< of the steps, fields and populations, and the same on every engine
  std::vector<Field> fields;
  std::vector<PopulationSummary> populations;
  std::vector<CellRuleSummary> cell_rules{};  ///< those that have counters
  std::vector<MeasureValue> measures{};       ///< see World::set_measures
};

/// All state that steps change, in a form that depends on no device.
struct WorldSnapshot {
  struct Field {
    std::string name;
    Raster<float> values;
    bool operator==(const Field&) const = default;
  };
  struct Population {
    std::string name;
    AgentTable agents;
    uint64 next_id = 0;
    std::vector<CounterValue> counters;
    bool operator==(const Population&) const = default;
  };

  int64 steps = 0;
  bool stopped = false;
  std::vector<Field> fields;
  std::vector<Population> populations;  ///< and then each cell rule that has counters, with no agents
  bool operator==(const WorldSnapshot&) const = default;
};

}  // namespace stigmo
