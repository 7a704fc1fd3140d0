#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <stigmo/kernels/detail/fused/report.hpp>
#include <vector>

namespace stigmo::detail {

/// What one fused pass must do in each step. Stages add to it in TileForm::join.
struct FusedWork {
  struct OnField {
    bool has_sources = false;
    bool is_set = false;  ///< by the cell rule
    bool diffuses = false;
    std::optional<SumBounds> stop;

    bool changes() const { return has_sources || is_set || diffuses; }
  };

  std::map<std::size_t, OnField> fields;
  std::vector<std::size_t> cell_rules;

  int32 sums() const {
    return static_cast<int32>(
        std::ranges::count_if(fields, [](const auto& field) { return field.second.stop.has_value(); }));
  }
};

}  // namespace stigmo::detail
