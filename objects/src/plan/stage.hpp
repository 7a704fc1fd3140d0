// A world's step is a list of stages. Each stage declares which arrays it reads and writes, and how far from
// its own cell or agent. Scratch space, halos, backups and fusion are all derived from those declarations.
#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

class Descriptions;
struct FusedWork;
struct Step;

struct Access {
  enum Mode {
    reads,
    writes,
    swaps,  ///< writes a field by making its other plane the current one
  };

  Mode mode;
  Array array;
  int32 radius;
};

/// A stage holds indices into the plan and no device pointers, so one stage serves every strip of a world.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = default;
  virtual ~Stage() = default;

  const std::vector<Access>& accesses() const { return accesses_; }
  bool touches(Array array) const;
  bool changes(Array array) const;
  /// The stage is launched in steps 0, `every`, 2 × `every` and so on. Unless that is 1, it has no other
  /// form.
  int64 every() const { return every_; }
  bool is_due(int64 step) const { return step % every_ == 0; }

  // Only tasks may call the functions below.

  /// Whether the stage would do nothing as things stand, for instance at a field's present rates.
  virtual bool is_idle(const WorldPlan& /*plan*/) const { return false; }
  /// Comes before each round of steps.
  virtual void begin_round(const Step& /*step*/) const {}
  virtual void launch(const Step& step) const = 0;
  virtual void end_round(const Step& /*step*/) const {}
  /// Whether the stage leaves the halos of the fields that it writes up to date.
  virtual bool exchanges_halos() const { return false; }
  /// Whether `launch` heeds Step::part.
  virtual bool can_run_in_parts() const { return false; }

 protected:
  void reads(Array array, int32 radius = 0) { accesses_.push_back({Access::reads, array, radius}); }
  void writes(Array array, int32 radius = 0) { accesses_.push_back({Access::writes, array, radius}); }
  void swaps(Array array) { accesses_.push_back({Access::swaps, array, 0}); }
  void runs_every(int64 steps) { every_ = steps; }

 private:
  std::vector<Access> accesses_;
  int64 every_ = 1;
};

/// A stage derives from this too if one GPU block can run it. A world is resident only if all its stages can.
class BlockForm {
 public:
  virtual void describe(Descriptions& block) const = 0;
  /// The rule whose kernel holds the stage's code, or null if every kernel does.
  virtual const RuleCode* kernel(const WorldPlan& /*plan*/) const { return nullptr; }

 protected:
  ~BlockForm() = default;
};

/// A stage derives from this too if a fused pass can run it on tiles. It must then come after all stages that
/// cannot be taken again, which are those of agents.
class TileForm {
 public:
  virtual void join(FusedWork& work) const = 0;

 protected:
  ~TileForm() = default;
};

struct StepProgram {
  std::vector<std::shared_ptr<const Stage>> stages;
  int32 steps_in_pass = 1;  ///< how many steps one launch of all the stages may take; it divides a round
  bool is_fused = false;

  template <class Kind, class... Argument>
  void add(Argument&&... arguments) {
    stages.push_back(std::make_shared<Kind>(std::forward<Argument>(arguments)...));
  }

  bool touches(Array array) const;

  /// Calls `visit(access)` for each access of each stage that is not idle. Only tasks may call it.
  template <class Visit>
  void for_each_access(const WorldPlan& plan, const Visit& visit) const {
    for (const auto& stage : stages) {
      if (stage->is_idle(plan)) continue;
      for (const Access& access : stage->accesses()) visit(access);
    }
  }
  /// Swaps the host's pointers to the fields' planes as so many passes from step `first` on would, or undoes
  /// that.
  void swap_planes(const WorldPlan& plan, int64 first, int64 passes) const;
};

}  // namespace stigmo::detail
