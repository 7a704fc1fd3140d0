#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/checkpoint.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;

class GraphModel : public testing::Test {
 protected:
  Model load(std::string_view links, const std::string& field) {
    scratch.write("links.csv", links);
    return Model::load(scratch.write("model.toml", "steps = 1\nworld.graph = 'links.csv'\n" + field));
  }
  std::string nodes_after(const Model& model, RunOptions options = {}) {
    options.out = scratch / "out";
    run_model(model, model.instantiate(registry), options);
    return scratch.read("out/nodes.csv");
  }

  test::Scratch scratch;
  Registry registry{"cpu"};
  const std::string spreading = "[fields.a]\ndiffusion = 0.5\npaint = {nodes = [1], value = 8}";
};

TEST_F(GraphModel, NamesChooseNodesAndStayTextInTheOutput) {
  const Model model = load("from,to\nnest,=oak()\nnest,\"pond, north\"\n",
                           "[fields.a]\ndiffusion = 0.5\npaint = {nodes = ['nest'], value = 8}");
  EXPECT_EQ(nodes_after(model), "id,a\n\"'=oak()\",2\nnest,4\n\"pond, north\",2\n");
  EXPECT_THAT([&] { model.with_settings({"fields.a.paint.nodes=['nets']"}); },
              IsRefusedWith("did you mean \"nest\""));
}

TEST_F(GraphModel, WeightsConductUnlessTheyAreDropped) {
  const Model model = load("1 2 3\n1 3 1\n", spreading);
  EXPECT_EQ(nodes_after(model), "id,a\n1,4\n2,3\n3,1\n");
  EXPECT_EQ(nodes_after(model.with_settings({"world.weights=false"})), "id,a\n1,4\n2,2\n3,2\n");
  EXPECT_EQ(nodes_after(model.with_settings({"world.named_nodes=true"})), "id,a\n1,4\n2,3\n3,1\n");
  EXPECT_THAT([&] { model.with_settings({"world.weights=2"}); }, IsRefusedWith("true, false or the name"));

  std::map<int64, float> largest;
  run_sweep(registry, {model.with_settings({"fields.a.diffusion=1"}), {{"world.weights", {"true", "false"}}}},
            {.on_row = [&](const SweepRow& row) { largest[row.run] = row.summary.fields.at(0).max; }});
  EXPECT_EQ(largest, (std::map<int64, float>{{0, 6}, {1, 4}}));
}

TEST_F(GraphModel, ACheckpointDoesNotResumeWithOtherWeights) {
  nodes_after(load("1 2 3\n1 3 1\n", spreading), {.checkpoint = scratch / "saved"});
  EXPECT_THAT([&] { nodes_after(load("1 2 5\n1 3 1\n", spreading), {.resume = scratch / "saved"}); },
              IsRefusedWith("world.weights"));
  nodes_after(load("1 2 1\n1 3 1\n", spreading), {.checkpoint = scratch / "saved"});
  for (const auto& note : inspect_checkpoint(scratch / "saved").notes)
    EXPECT_THAT(note.second, testing::Not(testing::HasSubstr("weights")));
}

TEST_F(GraphModel, AFieldNamedIdHasAColumnOfItsOwn) {
  EXPECT_EQ(nodes_after(load("1 2\n", "[fields.id]\ninitial = 7")), "id,fields.id\n1,7\n2,7\n");
}

}  // namespace
}  // namespace stigmo
