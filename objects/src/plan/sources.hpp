#pragma once

#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {

/// Cells side by side in a row.
struct CellRun {
  int32 y;
  int32 x;
  int32 end;
};

/// A source of a field. The host has its cells as runs, and an engine has those in some rows as a list.
struct SourcePart {
  /// `runs` may overlap. Throws InputError for a value that is too large.
  SourcePart(std::vector<CellRun> runs, float source_value, bool holds_value);

  /// Replaces the list by room for one of the cells in these rows of `field`, on its engine.
  void allocate(const Field& field, Rows rows);
  /// Inside a task: fills the list, and waits for that.
  void upload(Device& device) const;

  float value;
  bool holds;
  Allocation cells;
  int64 count = 0;

 private:
  template <class Visit>
  void for_each_listed_run(const Visit& visit) const;

  std::shared_ptr<const std::vector<CellRun>> runs_;
  Rows rows_{};
  int32 height_ = 0;
};

}  // namespace stigmo::detail
