// Each rank has a scratch folder of its own, so on ranks these tests also cover folders that are not shared.
#include <stigmo/objects/detail/step_paths.hpp>
#include <stigmo/stigmo.hpp>

#include "split/split.hpp"

namespace stigmo::test {
namespace {

using SplitOutput = SplitTest;

std::map<std::string, std::string> files_under(const Scratch& scratch, const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{scratch / folder}) {
    if (entry.is_regular_file())
      files[entry.path().lexically_relative(scratch / folder)] = scratch.read(entry.path().native());
  }
  return files;
}

TEST_F(SplitOutput, EventsRecordsAndFiguresAreThoseOfAWholeWorld) {
  const Scratch scratch;
  const std::string events =
      R"(events=[{at=1, remove={population='sheep', count=9}, walls={rectangle=[2, 10, 2, 40]}},
      {at=3, spawn={population='wolves', count=20}, paint={field='grass', choice=[0, 1]}}])";
  const Model model = Model::load(
      STIGMO_SOURCE_DIR "/config/models/wolf_sheep.toml",
      {"steps=5", "world.width=9", "world.height=60", "output.frames=1", "output.chart=false",
       "output.record_every=2", "output.measures='agents.sheep.energy.mean'",
       "output.views.0.agents.0.density=true",
       "output.record={paraview=true, agents=['sheep', {population='wolves', one_in=3, every=1}]}", events});
  run_model(model, model.instantiate(cpu), {.out = scratch / "whole"});
  const World strips = model.instantiate(*registry, {.split = true});
  std::vector<int32> seams = detail::seams_of(strips).layers;
  for (int32& seam : seams) seam /= 2;
  detail::move_seams(strips, seams);
  run_model(model, strips, {.out = scratch / "split"});
  if (registry->rank() != 0) return;
  const auto whole = files_under(scratch, "whole");
  const auto split = files_under(scratch, "split");
  EXPECT_TRUE(whole.contains("record.zarr/wolves/id/0") &&
              whole.contains("record.paraview/fields_00000004.vti"));
  EXPECT_EQ(whole.size(), split.size());
  for (const auto& [name, bytes] : whole)
    EXPECT_TRUE(split.contains(name) && split.at(name) == bytes) << name;
}

TEST_F(SplitOutput, AgentsAreAddedEditedAndRemovedAcrossSeams) {
  const auto worlds = make_twins<World>(WorldOptions{.width = 5, .height = 70});
  for (const World& world : worlds) {
    world.add_field("trail", {.diffusion = 0.5F});
    const Population mold =
        world.spawn("mold", bundled_rules().at("physarum"), {.count = 30}, {{"sensor_distance", 2}});
    world.run(2);
    mold.add({.count = 90, .region = Rectangle{0, 60, 5, 10}});
    mold.edit({.ids = {3, 100}, .x = {1, 2}, .y = {69.5F, 0.5F}});
    mold.remove({7, 50});
    EXPECT_THAT([&] { mold.remove({7}); }, IsRefusedWith("no living agent"));
    world.set_parameters("mold", {{"sensor_distance", 4}});
    world.run(3);
  }
  EXPECT_EQ(worlds[1].population("mold").summary().get().count, 118);
  EXPECT_EQ(worlds[0].summary().get().digest, worlds[1].summary().get().digest);
}

}  // namespace
}  // namespace stigmo::test
