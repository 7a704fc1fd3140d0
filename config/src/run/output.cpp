#include <fmt/format.h>

#include <stigmo/config/output.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "figure/figures.hpp"
#include "model/describe.hpp"
#include "record/record_writer.hpp"

namespace stigmo {
namespace detail {
namespace {

Setting with_settings(Setting table, const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) override_within(table, setting);
  return table;
}

void write_view_of(const World& world, const ModelDescription& model, const Setting& table,
                   const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().native());
  if (extension != ".png" && extension != ".pdf" && extension != ".svg")
    throw InputError{fmt::format("cannot write {}: the name of a figure ends in .png, .pdf or .svg",
                                 shortened(file.native()))};
  write_figures(world, steps_of(world), describe_view(Key{table}, model), model, {file});
}

}  // namespace
}  // namespace detail

Record::Record(const World& world, const std::filesystem::path& folder,
               const std::vector<std::string>& settings)
    : world_{world} {
  using namespace detail;
  const Setting table = with_settings({.origin = "the record"}, settings);
  if (folder.empty()) throw InputError{"a record needs the name of a folder"};
  writer_ = std::make_unique<RecordWriter>(world, describe_record(Key{table}, 1, outline_of(world)),
                                           RecordPlace{folder});
}

Record::Record(Record&&) noexcept = default;

Record::~Record() {
  try {
    // While an error unwinds the stack, other ranks may not be there to take part.
    if (writer_ && !is_committed_ && (std::uncaught_exceptions() == 0 || !detail::network_of(world_)))
      commit();
  } catch (const std::exception& error) {
    detail::log(detail::LogLevel::warning, error.what());
  }
}

void Record::add() {
  is_committed_ = false;
  writer_->add(detail::steps_of(world_));
}

void Record::commit() {
  is_committed_ = true;
  writer_->commit();
}

void write_figure(const World& world, const std::filesystem::path& file,
                  const std::vector<std::string>& settings) {
  detail::write_view_of(world, detail::outline_of(world),
                        detail::with_settings({.origin = "the figure"}, settings), file);
}

void write_figure(const Model& model, const World& world, const std::filesystem::path& file,
                  const std::vector<std::string>& settings) {
  using namespace detail;
  const ModelDescription& description = description_of(model);
  const std::vector<Key> views = Key{description.source->settings}["output"]["views"].items();
  // The list lacks a view that an override has made unusable.
  const bool has_view = !views.empty() && views.size() == description.output.views.size();
  ModelDescription outline = outline_of(world);
  outline.output.viewport = description.output.viewport;
  write_view_of(world, outline,
                with_settings(has_view ? views[0].setting() : Setting{.origin = "the figure"}, settings),
                file);
}

}  // namespace stigmo
