#include "run/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/wording.hpp>

#include "model/inputs.hpp"

namespace stigmo::detail {
namespace {

constexpr int32 longest_frame_side = 512;

std::vector<std::string> output_names(const ModelDescription& model) {
  std::vector<std::string> names = {"stats.csv"};
  if (model.graph) names.emplace_back("nodes.csv");
  for (const FieldDescription& field : model.fields)
    names.insert(names.end(), {field.name + ".npy", field.name + ".png"});
  for (const RuleDescription& population : model.populations) names.push_back(population.name + ".csv");
  for (const std::string& field : model.output.animated) names.push_back(field + ".gif");
  return names;
}

}  // namespace

Recorder::Recorder(const ModelDescription& model, World world, const RunOptions& options)
    : model_{model}, world_{std::move(world)}, folder_{options.out} {
  on_first_rank(network_of(world_), [&] { open_series(options); });
}

void Recorder::open_series(const RunOptions& options) {
  try {
    prepare_folder(options);
    statistics_.emplace(folder_ / "stats.csv");
    for (const std::string& field : model_.output.animated) {
      animations_.emplace_back(field, folder_ / (field + ".gif"), model_.output.frame_rate);
    }
  } catch (const Error& error) {
    throw InputError{
        fmt::format("the output folder {} is unusable: {}", shortened(folder_.native()), error.what())};
  }
}

void Recorder::prepare_folder(const RunOptions& options) const {
  std::error_code error;
  create_directories(folder_, error);
  if (error) throw Error{error.message()};
  KeptFiles kept;
  kept.add_inputs_of(model_);
  kept.add(options.resume, "the checkpoint to resume");
  kept.add(options.checkpoint, "the checkpoint");
  for (const std::string& name : output_names(model_)) {
    if (is_directory(folder_ / name, error)) throw Error{name + " in it is a folder"};
    kept.refuse_to_replace(folder_ / name);
  }
  remove_abandoned_files(folder_);
  const double needed = static_cast<double>(model_.world.width * rows_of(model_.world)) * sizeof(float) *
                        static_cast<double>(model_.fields.size());
  const std::filesystem::space_info disk = space(folder_, error);
  // Some network file systems report no size at all.
  if (!error && disk.capacity > 0 && static_cast<double>(disk.available) < needed) {
    throw Error{fmt::format("the fields need {:.1f} MiB, and its disk has {:.1f} MiB free", needed / 0x1p20,
                            static_cast<double>(disk.available) / 0x1p20)};
  }
}

int64 Recorder::steps_to_next_frame(int64 step) const {
  return model_.output.animated.empty() ? INT64_MAX
                                        : model_.output.frame_every - step % model_.output.frame_every;
}

void Recorder::add_frames(int64 step, bool is_last) {
  if (model_.output.animated.empty() || step == last_frame_) return;
  if (!is_last && last_frame_ >= 0 && step % model_.output.frame_every != 0) return;
  for (Animation& animation : animations_)
    animation.gif.add(draw(animation.field, longest_frame_side, nullptr));
  for (const std::string& field : model_.output.animated) {
    if (!statistics_) send_field(field);
  }
  last_frame_ = step;
}

void Recorder::commit_series() {
  if (statistics_) statistics_->commit();
  for (Animation& animation : animations_) animation.gif.commit();
}

void Recorder::send_field(const std::string& field) const {
  for_each_band(world_, field, [](std::span<float> /*none*/) {});
}

void Recorder::send_state() const {
  for (const FieldDescription& field : model_.fields) send_field(field.name);
  for (const Population& population : world_.populations())
    for_each_batch_of_agents(world_, population.name(), [](const AgentTable&) {});
}

void Recorder::write_state() const {
  if (!statistics_) return send_state();
  for (const FieldDescription& field : model_.fields) {
    OutputFile array{folder_ / (field.name + ".npy")};
    array.write(npy_header({world_.width(), world_.height(), world_.depth()}));
    const Picture picture = draw(field.name, PictureStyle{}.longest_side, &array);
    array.commit();
    write_picture(folder_ / (field.name + ".png"), picture);
  }
  for (const Population& population : world_.populations()) write_agents(population);
  if (model_.graph) write_nodes();
}

Picture Recorder::draw(const std::string& field, int32 longest_side, OutputFile* array) const {
  PictureStyle style = model_.output.style;
  style.longest_side = longest_side;
  Canvas canvas{{world_.width(), world_.height(), world_.depth()}, style};
  for_each_band(world_, field, [&](std::span<float> values) {
    canvas.add_rows(values, {});
    if (array == nullptr) return;
    std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, 0.0F);
    array->write(std::as_bytes(values));
  });
  return canvas.render();
}

void Recorder::write_agents(const Population& population) const {
  OutputFile file{folder_ / (population.name() + ".csv")};
  CsvLine line;
  bool has_header = false;
  for_each_batch_of_agents(world_, population.name(), [&](const AgentTable& agents) {
    if (!std::exchange(has_header, true)) {
      line.text("id").text("x").text("y");
      if (world_.depth() != 0) line.text("z");
      for (const AgentColumn& column : agents.state) line.text(column.name);
      file.write(line.finish());
    }
    for (std::size_t i = 0; i < agents.size(); ++i) {
      line.number(agents.ids[i]).number(agents.x[i]).number(agents.y[i]);
      if (world_.depth() != 0) line.number(agents.z[i]);
      for (const AgentColumn& column : agents.state) {
        column.type == MemberType::real ? line.number(static_cast<float>(column.values[i]))
                                        : line.number(column.values[i]);
      }
      file.write(line.finish());
    }
  });
  file.commit();
}

void Recorder::write_nodes() const {
  OutputFile file{folder_ / "nodes.csv"};
  CsvLine line;
  line.text("id");
  std::vector<std::vector<float>> columns;
  for (const WorldField& field : world_.fields()) {
    // The first column is id, and no other field can have a dot in its name.
    line.text(field.name() == "id" ? "fields.id" : field.name());
    columns.push_back(field.download().get().cells);
  }
  file.write(line.finish());
  const Graph& graph = *model_.graph;
  for (int64 node = 0; node < graph.node_count(); ++node) {
    graph.names.empty() ? line.number(graph.ids[node]) : line.text(graph.names[node]);
    for (const std::vector<float>& column : columns) line.number(column[node]);
    file.write(line.finish());
  }
  file.commit();
}

}  // namespace stigmo::detail
