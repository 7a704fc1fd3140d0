// The keys and the output of models with volumes and physical fields.
#include <png.h>

#include <stigmo/config/model.hpp>
#include <stigmo/objects/files.hpp>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::HasSubstr;

class VolumeModel : public test::Command {
 protected:
  VolumeModel() {
    scratch.write("model.toml", R"(steps = 2
[world]
width = 5
height = 4
depth = 3
edges = "box"
[fields.oxygen]
diffusivity = 2
boundary = { front = 1 }
[fields.necrosis]
paint = [{ ball = [2, 1, 0, 1], value = 1 }, { box = [4, 2, 1, 1, 2, 2], value = 2 }, { cells = [[0, 3, 2]], value = 3 }]
[agents.cells]
rule = "tumor"
diameter = 0.5
death_rate = 0
count = 3
region = [1, 1, 2, 2, 2, 1]
every = 2
)");
  }

  auto loading(const std::vector<std::string>& settings) const {
    return [=, this] { Model::load(scratch / "model.toml", settings); };
  }

  /// Whether a picture is brighter than its top left corner in the middle of a cell.
  bool is_lit(const char* file, int x, int y) const {
    png_image image{.version = PNG_IMAGE_VERSION};
    png_image_begin_read_from_file(&image, (scratch / file).c_str());
    image.format = PNG_FORMAT_GRAY;
    std::vector<uint8> pixels(PNG_IMAGE_SIZE(image));
    png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr);
    return pixels.at((2 * y + 1) * image.height / 8 * image.width + (2 * x + 1) * image.width / 10) >
           pixels[0];
  }
};

TEST_F(VolumeModel, WritesArraysOfThreeDimensionsAgentsWithAZAndASliceOrAProjection) {
  EXPECT_THAT(call("run model.toml --out out").out, HasSubstr("2 steps of 5 x 4 x 3 cells"));
  const Raster<float> painted = read_map(scratch / "out/necrosis.npy", {5, 4, 3});
  EXPECT_EQ(std::ranges::count(painted.cells, 1), 6);
  EXPECT_EQ(std::ranges::count(painted.cells, 2), 4);
  EXPECT_THAT((std::array{painted(2, 1, 1), painted(4, 3, 2), painted(0, 3, 2)}),
              testing::ElementsAre(1, 2, 3));
  EXPECT_THAT(scratch.read("out/cells.csv"),
              testing::ContainsRegex(
                  "^id,x,y,z,is_dead,oxygen.rate,oxygen.supply\n0,[0-9.]+,[0-9.]+,2\\.[0-9]+,0,10,0\n"));
  EXPECT_TRUE(is_lit("out/necrosis.png", 4, 2) && !is_lit("out/necrosis.png", 0, 3) &&
              !is_lit("out/necrosis.png", 1, 1));
  call("run model.toml --out out --set output.slice=2");
  EXPECT_TRUE(is_lit("out/necrosis.png", 0, 3) && !is_lit("out/necrosis.png", 2, 1));
  call("run model.toml --out out --set output.projection=max");
  EXPECT_TRUE(is_lit("out/necrosis.png", 0, 3) && is_lit("out/necrosis.png", 1, 1));
}

TEST_F(VolumeModel, ASweepVariesPhysicsAndACheckpointKnowsOfAChangeToIt) {
  EXPECT_EQ(
      call("sweep model.toml --vary fields.oxygen.diffusivity=1,2 --vary agents.cells.every=1,2 --out swept")
          .status,
      0);
  EXPECT_EQ(scratch.lines("swept/runs.csv").size(), 5);
  ASSERT_EQ(call("run model.toml --checkpoint saved").status, 0);
  expect_failure("run model.toml --resume saved --set fields.oxygen.boundary.front=2", 2,
                 "boundary.front is 1 there and 2 here");
  expect_failure("run model.toml --resume saved --set agents.cells.every=3", 2,
                 "every is 2 there and 3 here");
}

TEST_F(VolumeModel, MistakesNameTheirKeyAndWhatToChange) {
  using test::IsRefusedWith;
  write_npy(scratch / "flat.npy", {5, 4, std::vector<float>(20)});
  write_npy(scratch / "turned.npy", {4, 5, std::vector<float>(60), 3});
  EXPECT_THAT(loading({"fields.oxygen.diffusion=0.1"}),
              IsRefusedWith("fields.oxygen.diffusion", "`diffusivity`"));
  EXPECT_THAT(loading({"fields.oxygen.evaporation=0.1"}),
              IsRefusedWith("fields.oxygen.evaporation", "`decay`"));
  EXPECT_THAT(loading({"fields.oxygen.decay=-1"}), IsRefusedWith("fields.oxygen.decay", "0 or more"));
  EXPECT_THAT(loading({"world.edges=torus"}), IsRefusedWith("fields.oxygen", "front face", "\"box\""));
  EXPECT_THAT(loading({"fields.oxygen.boundary.frnt=1"}), IsRefusedWith("front"));
  EXPECT_THAT(loading({"fields.oxygen.diffusivity=flat.npy"}), IsRefusedWith("1 layer", "a depth of 3"));
  EXPECT_THAT(loading({"world.walls=turned.npy"}), IsRefusedWith("4 x 5", "swapped"));
  EXPECT_THAT(loading({"world.cell_size=1e-6"}), IsRefusedWith("fields.oxygen", "hours", "same units"));
  EXPECT_THAT(loading({"world.dt=0"}), IsRefusedWith("world.dt"));
  EXPECT_THAT(loading({"fields.oxygen.wind=['necrosys', 0, 0]"}), IsRefusedWith("necrosis"));
  EXPECT_THAT(loading({"agents.cells.every=0"}), IsRefusedWith("agents.cells.every"));
  EXPECT_THAT(loading({"agents.cells.region=[0, 0, 2, 2]"}),
              IsRefusedWith("[x, y, z, width, height, depth]"));
  EXPECT_THAT(loading({"fields.necrosis.neighbors=4"}), IsRefusedWith("6 neighbors"));
  EXPECT_THAT(loading({"output.slice=3"}), IsRefusedWith("output.slice"));
}

TEST_F(VolumeModel, ARulesOwnEveryAndZKeepTheirMeaningInAPlane) {
  scratch.write("own.hpp", R"(#include <stigmo/kernels/rule.hpp>
struct Own {
  int z;
  struct Env { int every = 1; };
  void step(stigmo::Self&, const Env& env) { z += env.every; }
};
STIGMO_AGENT(Own, state(z), env(every));)");
  scratch.write(
      "own.toml",
      "steps = 3\n[world]\nwidth = 1\nheight = 1\n[agents.a]\nrule = 'own.hpp'\ncount = 1\nevery = 5\n");
  ASSERT_EQ(call("run own.toml --out out").status, 0);
  EXPECT_THAT(scratch.read("out/a.csv"), testing::EndsWith(",15\n"));
  expect_failure("run own.toml --set world.depth=2", 2, "has \"z\" already");
}

}  // namespace
}  // namespace stigmo
