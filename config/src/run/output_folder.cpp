#include "run/output_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/objects/detail/wording.hpp>

#include "figure/figures.hpp"
#include "model/inputs.hpp"

namespace stigmo::detail {
namespace {

std::vector<std::string> output_names(const ModelDescription& model) {
  std::vector<std::string> names = {"stats.csv"};
  if (model.graph) names.emplace_back("nodes.csv");
  for (const FieldDescription& field : model.fields)
    names.insert(names.end(), {field.name + ".npy", field.name + ".png"});
  for (const RuleDescription& population : model.populations) names.push_back(population.name + ".csv");
  for (const std::string& field : model.output.animated) names.push_back(field + ".gif");
  for (const std::string& format : model.output.formats) {
    for (const ViewDescription& view : model.output.views) names.push_back(view.name + '.' + format);
    if (!model.output.chart.empty()) names.push_back("stats." + format);
  }
  return names;
}

}  // namespace

OutputFolder::OutputFolder(const ModelDescription& model, World world, const RunOptions& options)
    : model_{model}, world_{std::move(world)}, folder_{options.out} {
  on_first_rank(network_of(world_), [&] {
    try {
      prepare_folder(options);
      statistics_.emplace(folder_ / "stats.csv");
    } catch (const Error& error) {
      throw InputError{
          fmt::format("the output folder {} is unusable: {}", shortened(folder_.native()), error.what())};
    }
  });
}

void OutputFolder::prepare_folder(const RunOptions& options) const {
  std::error_code error;
  create_directories(folder_, error);
  if (error) throw Error{error.message()};
  ProtectedFiles inputs;
  inputs.add_inputs_of(model_);
  inputs.add(options.resume, "the checkpoint to resume");
  inputs.add(options.checkpoint, "the checkpoint");
  for (const std::string& name : output_names(model_)) {
    if (is_directory(folder_ / name, error)) throw Error{name + " in it is a folder"};
    inputs.refuse_to_replace(folder_ / name);
  }
  if (model_.output.record) inputs.refuse_to_remove(folder_ / record_name);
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

void OutputFolder::write_state() const {
  for (const FieldDescription& field : model_.fields) write_field(field.name);
  for (const Population& population : world_.populations()) write_agents(population);
  if (model_.graph && statistics_) write_nodes();
}

void OutputFolder::write_field(const std::string& field) const {
  Frame frame = capture_frame(world_, plain_view(field, model_.output.viewport), 0, longest_picture_side);
  if (!statistics_) return for_each_band(world_, field, [](std::span<float> /*none*/) {});
  OutputFile array{folder_ / (field + ".npy")};
  array.write(npy_header(size_of(model_.world)));
  for_each_band(world_, field, [&](std::span<float> values) { array.write(std::as_bytes(values)); });
  array.commit();
  write_picture(folder_ / (field + ".png"),
                plain_picture(std::move(frame), usual_picture_side, model_.is_hexagonal));
}

void OutputFolder::write_agents(const Population& population) const {
  if (!statistics_)
    return for_each_batch_of_agents(world_, population.name(), [](const AgentTable& /*none*/) {});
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

void OutputFolder::write_nodes() const {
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
