#pragma once

#include <stigmo/kernels/detail/resident/description.hpp>

#include "step/stepper.hpp"

namespace stigmo::detail {

/// Writes the descriptions by which GPU blocks run worlds, one after the other; see
/// stigmo/kernels/detail/resident/description.hpp.
class Descriptions {
 public:
  /// A block may have `shared_limit` bytes of shared memory.
  Descriptions(int64 shared_limit, int64 worlds);

  /// Describes the next `steps` steps of a world as it stands. Only tasks may call it.
  void add(const Stepper& stepper, const WorldState& world, const WorldPlan& plan, int32 steps);

  int64 count() const { return std::ssize(starts_) - 1; }
  const std::vector<uint8>& bytes() const { return bytes_; }
  /// The byte offset of each description, and then their end.
  const std::vector<uint32>& starts() const { return starts_; }
  /// The most shared memory that any of the blocks needs.
  uint32 shared_bytes() const { return shared_bytes_; }
  int32 max_steps() const { return max_steps_; }
  /// With more threads than this, some would be idle in every stage, even for the largest world.
  int64 useful_threads() const { return useful_threads_; }
  /// For each segment of the last world added, the rule whose kernel runs it.
  const std::vector<const RuleCode*>& segment_rules() const { return segment_rules_; }

 private:
  Place append(const void* data, uint64 bytes);
  template <class T>
  Place append(const T& record);
  template <class T>
  PlacedList append_all(const std::vector<T>& records);
  /// Valid until more is appended.
  template <class T>
  T& at(Place place);

  void add_field(const FieldPart& part, int64 step);
  Place add_rule(const RulePart& part, const AgentKernelParams& params, const StructImage& env);
  struct StageLister;
  void add_stages(const WorldPlan& plan);
  void add_stage(const Stage& stage, const RulePart* rule = nullptr);

  void assign_shared_memory(const WorldPlan& plan);
  /// Replaces a stage, if the world has it, with the faster kind that its arrays in shared memory allow.
  void specialize(Stage::Kind kind, Place subject, Stage::Kind faster);
  /// Caches the array behind a pointer of the description, if that array and all earlier ones fit.
  template <class T>
  bool cache_in_shared(T*& pointer, uint64 bytes);

  uint32 shared_limit_;
  uint32 shared_bytes_ = 0;
  int32 max_steps_ = 0;
  int64 useful_threads_ = 0;
  std::vector<uint8> bytes_;
  std::vector<uint32> starts_{0};

  // These belong to the world that is being described.
  std::vector<Place> fields_;
  std::vector<Place> populations_;
  std::vector<Place> cell_rules_;
  std::vector<Stage> stages_;
  PlacedList stage_list_{};
  std::vector<uint32> segments_;
  std::vector<const RuleCode*> segment_rules_;
  std::vector<SharedArray> shared_arrays_;
  uint64 free_place_ = 0;
};

}  // namespace stigmo::detail
