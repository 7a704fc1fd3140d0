#pragma once

#include <span>
#include <stigmo/kernels/detail/resident/description.hpp>

#include "step/rule_launch.hpp"

namespace stigmo::detail {

/// Writes the descriptions by which GPU blocks run worlds, one after the other; see
/// stigmo/kernels/detail/resident/description.hpp.
class Descriptions {
 public:
  /// A block may have `shared_limit` bytes of shared memory.
  Descriptions(int64 shared_limit, int64 worlds);

  /// Describes the next `step.count` steps of a world, all of whose stages must have a BlockForm.
  void add_world(const Step& step);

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

  // For BlockForm::describe.

  const WorldPlan& plan() const { return *plan_; }
  Place field(std::size_t index) const { return fields_[index]; }
  Place population(std::size_t index) const { return populations_[index]; }
  /// A PlacedList of the Places of all populations.
  Place all_populations();
  Place cell_rule(std::size_t index) const { return cell_rules_[index]; }
  template <class T>
  Place append(const T& record) {
    return append(&record, sizeof record);
  }
  /// Valid until more is appended.
  template <class T>
  T& at(Place place) {
    return *reinterpret_cast<T*>(bytes_.data() + starts_.back() + place);
  }
  /// One SumScratch serves all stages.
  Place sum_scratch() { return sum_scratch_ != 0 ? sum_scratch_ : sum_scratch_ = append(SumScratch{}); }
  void add(const BlockStage& stage) { stages_.push_back(stage); }
  /// Makes the last stage added a faster kind, if the array gets a place in shared memory.
  void prefer(BlockStage::Kind faster, Array array) {
    preferences_.push_back({stages_.size() - 1, faster, array});
  }

 private:
  /// Arrays get shared memory in this order, which is that of their benefit.
  enum class Benefit { small, plane, agents, occupied, walls, contests };

  /// Bytes that a cached array spans and never uses, so that another can lie there.
  struct Gap {
    uint32 first;
    uint32 bytes;
  };
  struct Candidate {
    Benefit benefit;
    Array array;  ///< has no kind unless a stage may prefer it
    SharedArray shared;
    Gap gap;  ///< within the array
  };
  struct Preference {
    std::size_t stage;
    BlockStage::Kind faster;
    Array array;
  };

  Place append(const void* data, uint64 bytes);
  template <class T>
  PlacedList append_all(const std::vector<T>& records);

  void add_fields(const Step& step);
  Place add_rule(const RulePart& part, const AgentKernelParams& params, const StructImage& env);
  void add_stages();
  /// Makes the array behind a pointer of the description a candidate for shared memory.
  template <class T>
  void offer(T*& pointer, uint64 bytes, Benefit benefit, Array array = {}, Gap gap = {0, 0});
  /// Lays the candidates out from `free_place` on.
  void assign_shared_memory(uint64 free_place);
  /// Returns whether all of them fit.
  bool cache_in_order(std::span<const Candidate> candidates, uint64& free_place);
  void cache(const Candidate& candidate, uint64 place);
  template <class T>
  Place place_of(const T& member) {
    return static_cast<Place>(reinterpret_cast<const uint8*>(&member) - &at<uint8>(0));
  }

  uint32 shared_limit_;
  uint32 shared_bytes_ = 0;
  int32 max_steps_ = 0;
  int64 useful_threads_ = 0;
  std::vector<uint8> bytes_;
  std::vector<uint32> starts_{0};

  // These belong to the world that is being described.
  const WorldPlan* plan_ = nullptr;
  Place sum_scratch_ = 0;
  std::vector<Place> fields_;
  std::vector<Place> populations_;
  std::vector<Place> cell_rules_;
  std::vector<BlockStage> stages_;
  std::vector<uint32> segments_;
  std::vector<const RuleCode*> segment_rules_;
  std::vector<Candidate> candidates_;
  std::vector<Preference> preferences_;
  std::vector<SharedArray> shared_arrays_;
  std::vector<Gap> gaps_;  ///< within shared memory, and still free
};

}  // namespace stigmo::detail
