#include "step/strip_backup.hpp"

#include <set>

#include "field/arguments.hpp"
#include "plan/stage.hpp"

namespace stigmo::detail {

StripBackup::StripBackup(Device& device, WorldState& strip, const WorldPlan& plan)
    : device_{device}, strip_{strip}, steps_{strip.time().steps} {
  std::set<Array> written;
  plan.program->for_each_access(plan, [&](const Access& access) {
    if (access.mode != Access::reads) written.insert(access.array);
  });
  for (const Array array : written) {
    if (array.kind == &arrays::values) {
      Field& field = *plan.fields[array.owner].field;
      const Rectangle own = field.own_part(whole_area(field.shape()));
      const Extent bytes{own.width * int64{sizeof(float)}, own.height};
      fields_.push_back({&field, own, bytes, copy_of(field.region(own), bytes)});
    } else if (array.kind == &arrays::agents) {
      const AgentStore& agents = *plan.populations[array.owner].agents;
      const AgentColumns columns = agents.columns();
      populations_.push_back(
          {array.owner, columns, agents.capacity(),
           copy_of({Space::device, columns.words}, {columns.count * columns.bytes_in_column()}),
           copy_of({Space::device, agents.counts()}, {sizeof(PopulationCounts)})});
    } else if (array.kind == &arrays::cell_counters) {
      int64* const counters = strip.cell_counters(array.owner);
      counters_.emplace_back(counters, copy_of({Space::device, counters}, counter_bytes));
    }
  }
}

void StripBackup::restore() const {
  for (const auto& [field, area, bytes, values] : fields_) {
    device_.copy(field->region(area), {Space::device, values.as<void>()}, bytes, Stream::compute);
    field->note_change();
  }
  for (const SavedPopulation& saved : populations_) {
    AgentView view{saved.layout, saved.counts.as<PopulationCounts>()};
    view.agents.words = saved.words.as<uint32>();
    strip_.subdomain()->edit_agents().reallocate(device_, saved.index, view, saved.capacity);
  }
  for (const auto& [counters, saved] : counters_)
    device_.copy({Space::device, counters}, {Space::device, saved.as<void>()}, counter_bytes,
                 Stream::compute);
  strip_.set_clock(device_, steps_, false);
}

Allocation StripBackup::copy_of(Region region, Extent bytes) const {
  Allocation copy{strip_.executor(), static_cast<uint64>(bytes.count()), "a backup of " + strip_.name()};
  device_.copy({Space::device, copy.as<void>()}, region, bytes, Stream::compute);
  return copy;
}

}  // namespace stigmo::detail
