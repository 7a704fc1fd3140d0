// A rule may give birth any number of times, so one step may fill the population's whole `room` on any strip.
// Strips do not allocate that much. Each backs up its state before a chunk of steps. In the rare case that
// newborns do not fit, all strips restore their backups and repeat the steps with more capacity.
#include "step/split_run.hpp"

#include <algorithm>

#include "field/arguments.hpp"
#include "step/stepper.hpp"

namespace stigmo::detail {
namespace {

/// A copy, on the device, of all of a strip's state that steps change. It lives inside one task.
class StripBackup {
 public:
  StripBackup(Device& device, WorldState& strip, const WorldPlan& plan)
      : device_{device}, strip_{strip}, steps_{strip.time().steps} {
    for (const FieldPart& part : plan.fields) {
      if (is_fixed(part)) continue;
      const Rectangle own = part.field->own_part(whole_area(plan.shape));
      const Extent bytes{own.width * int64{sizeof(float)}, own.height};
      fields_.push_back({part.field.get(), own, bytes, copy_of(part.field->region(own), bytes)});
    }
    for (const RulePart& part : plan.populations) {
      const AgentColumns columns = part.agents->columns();
      const int64 bytes = columns.count * columns.bytes_in_column();
      populations_.push_back({columns, part.agents->capacity(),
                              copy_of({Space::device, columns.words}, {bytes}),
                              copy_of({Space::device, part.agents->counts()}, {sizeof(PopulationCounts)})});
    }
  }

  void restore() const {
    for (const auto& [field, area, bytes, values] : fields_) {
      device_.copy(field->region(area), {Space::device, values.as<void>()}, bytes, Stream::compute);
      field->note_change();
    }
    for (std::size_t index = 0; const SavedPopulation& saved : populations_) {
      AgentView view{saved.layout, saved.counts.as<PopulationCounts>()};
      view.agents.words = saved.words.as<uint32>();
      strip_.subdomain()->edit_agents().reallocate(device_, index++, view, saved.capacity);
    }
    strip_.set_clock(device_, steps_, false);
  }

 private:
  struct SavedField {
    Field* field;
    Rectangle area;
    Extent bytes;
    Allocation values;
  };
  struct SavedPopulation {
    AgentColumns layout;
    int64 capacity;
    Allocation words;
    Allocation counts;
  };

  Allocation copy_of(Region region, Extent bytes) const {
    Allocation copy{strip_.executor(), static_cast<uint64>(bytes.count()), "a backup of " + strip_.name()};
    device_.copy({Space::device, copy.as<void>()}, region, bytes, Stream::compute);
    return copy;
  }

  Device& device_;
  WorldState& strip_;
  int64 steps_;
  std::vector<SavedField> fields_;
  std::vector<SavedPopulation> populations_;
};

int64 advance_strip(Device& device, WorldState& strip, const WorldPlan& plan, int64 steps) {
  const auto advance = [&] { return Stepper{device, strip, plan}.advance(steps); };
  const auto gives_birth = [](const RulePart& part) { return part.code->gives_birth; };
  if (strip.time().halted != 0 || std::ranges::none_of(plan.populations, gives_birth)) return advance();

  Subdomain& subdomain = *strip.subdomain();
  subdomain.redistribute(device);
  for (const StripBackup backup{device, strip, plan};; backup.restore()) {
    try {
      const int64 taken = advance();
      if (!subdomain.has_lost_children(device)) return taken;
    } catch (const RuleError&) {
      if (!subdomain.has_lost_children(device)) throw;
    }
  }
}

}  // namespace

Run submit_split_run(const std::shared_ptr<WorldState>& world, const std::shared_ptr<const WorldPlan>& plan,
                     int64 steps) {
  std::vector<RankRun> runs;
  for (const std::shared_ptr<WorldState>& strip : parts_of(world)) {
    runs.push_back({strip->engine_rank, uses_of(strip, *plan, true),
                    [&state = *strip, plan](Device& device, int64 chunk) {
                      return advance_strip(device, state, state.localize(device, plan), chunk);
                    }});
  }
  return submit_run(std::move(runs), steps);
}

}  // namespace stigmo::detail
