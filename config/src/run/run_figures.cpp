#include "run/run_figures.hpp"

#include <algorithm>
#include <stigmo/engine/detail/log.hpp>

#include "figure/chart_panels.hpp"

namespace stigmo::detail {

RunFigures::RunFigures(const ModelDescription& model, World world, std::filesystem::path folder,
                       int64 first_step)
    : model_{model}, world_{std::move(world)}, folder_{std::move(folder)}, schedule_{model, first_step} {
  const OutputDescription& output = model.output;
  const bool writes = is_first_rank(network_of(world_));
  if (writes && !can_draw() && (!output.views.empty() || !output.chart.empty()))
    log(LogLevel::warning, "this build of Stigmo has no Cairo, so the model's views and chart are left out");
  on_all_ranks(network_of(world_), [&] {
    for (const std::string& name : output.animated) {
      const auto view = std::ranges::find(output.views, name, &ViewDescription::name);
      const bool is_plain = view == output.views.end();
      if (!is_plain && !can_draw()) continue;
      Animated& added = animated_.emplace_back();
      added.view = is_plain ? plain_view(name, output.viewport) : *view;
      if (writes) added.animation.emplace(folder_ / (name + ".gif"), added.view, is_plain, model);
    }
  });
}

void RunFigures::add_frames(int64 step, bool is_last) {
  if (!schedule_.is_due(step, is_last)) return;
  for (Animated& next : animated_) {
    Frame frame = capture_frame(world_, next.view, step, longest_frame_side);
    if (next.animation) next.animation->add(std::move(frame), schedule_.interval(step));
  }
  schedule_.note_frame(step);
}

std::vector<std::filesystem::path> RunFigures::files_of(const std::string& name) const {
  std::vector<std::filesystem::path> files;
  for (const std::string& format : model_.output.formats)
    files.push_back(folder_ / std::filesystem::path{name}.replace_extension(format));
  return files;
}

void RunFigures::write_series(int64 last_step) {
  if (!is_first_rank(network_of(world_))) return;
  for (Animated& next : animated_) next.animation->write();
  if (model_.output.chart.empty() || !can_draw()) return;
  const std::vector<Panel> panels = read_panels(folder_ / "stats.csv", model_.output.chart, last_step);
  std::vector<int64> events;
  std::ranges::transform(model_.events, std::back_inserter(events), &EventDescription::at);
  events.erase(std::ranges::unique(events).begin(), events.end());
  // Many marks would hide the curves.
  if (events.size() > 30) events.clear();
  for (const std::filesystem::path& file : files_of("stats")) write_chart(file, panels, events);
}

void RunFigures::write_views(int64 step) const {
  if (!can_draw()) return;
  for (const ViewDescription& view : model_.output.views)
    write_figures(world_, step, view, model_, files_of(view.name));
}

}  // namespace stigmo::detail
