// Takes and births where very many agents share a cell, a row or a parent.
#include <cmath>
#include <map>
#include <random>
#include <stigmo/objects/detail/step_paths.hpp>

#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using CrowdTest = Conformance;

/// The largest float32 that is at most `held - grant`.
float rounded_down_difference(float held, float grant) {
  const float nearest = held - grant;
  return double{held} - nearest < grant ? std::nextafter(nearest, 0.0F) : nearest;
}

TEST_F(CrowdTest, ACrowdIsServedAsIfOneByOneInTheSeededOrder) {
  // The cells have enough, too little, nearly the same as the demand, a huge stock, and a subnormal one.
  const std::vector<float> stocks{9000, 300.5F, 70, 1e20F, 1e-39F, 40};
  const std::vector<int> takers{2300, 2600, 140, 70, 90, 20};
  const World world{registry, {.width = std::ssize(stocks), .height = 1, .seed = 5}};
  const auto food = world.add_field("food");
  std::mt19937 bits{1};
  std::vector<AgentTable> populations(2, AgentTable{.state = {{"wants"}}});
  for (std::size_t cell = 0; cell < stocks.size(); ++cell) {
    for (int i = 0; i < takers[cell]; ++i) {
      AgentTable& agents = populations[bits() % 2];
      agents.x.push_back(static_cast<float>(cell));
      agents.y.push_back(0);
      const float wants = i % 50 == 0 ? 0 : i % 50 == 1 ? 1e-12F : detail::unit_float(bits());
      agents.state[0].values.push_back(cell == 4 ? wants * 3e-41F : wants);
    }
  }
  world.spawn<probes::Rival>("a", {.agents = populations[0]}, {.food = food});
  world.spawn<probes::Rival>("b", {.agents = populations[1]}, {.food = food});
  detail::paths_of(world).may_reside = false;  // or one thread would serve every cell

  for (int64 step = 0; step < 2; ++step) {
    food.upload(stocks).get();
    world.step().get();
    ASSERT_EQ(detail::paths_of(world).launched, step + 1);

    std::map<uint64, std::tuple<int, double, double>, std::greater<>> takes;
    for (int32 index = 0; index < 2; ++index) {
      const AgentTable table = world.populations()[index].download().get();
      for (const uint64 id : table.ids)
        takes[detail::priority_of(5, step, index, id)] = {table.x[id], table["wants"][id], table["got"][id]};
    }
    std::vector<float> left = stocks;
    for (const auto& [priority, take] : takes) {
      const auto [cell, wants, got] = take;
      const float grant = std::min(static_cast<float>(wants), left[cell]);
      ASSERT_EQ(got, grant) << "in cell " << cell;
      left[cell] = rounded_down_difference(left[cell], grant);
    }
    EXPECT_EQ(food.download().get().cells, left);
  }
}

TEST_F(CrowdTest, ChildrenAreNumberedByRowThenPriorityThenOrderHoweverManyShareThose) {
  for (const auto& [parents, litter] : {std::pair{3, 3000}, {4000, 2}}) {
    const World world{registry, {.width = 5, .height = 130, .seed = 2}};
    AgentTable agents{.x = std::vector<float>(parents)};
    for (int parent = 0; parent < parents; ++parent) agents.y.push_back(parent % 3 == 0 ? 129 : 64);
    const auto breeders = world.spawn<probes::Breeder>("breeders", {.agents = agents, .room = 40'000},
                                                       {.litter = litter, .mortality = 1});
    world.step();

    std::map<std::pair<float, uint64>, int> order;
    for (int parent = 0; parent < parents; ++parent)
      order[{agents.y[parent], detail::priority_of(2, 0, 0, parent)}] = parent;
    const AgentTable children = breeders.download().get();
    ASSERT_EQ(children.size(), parents * litter);
    const std::vector<double>& parent_of = children["parent"];
    const std::vector<double>& order_of = children["order"];
    for (std::size_t child = 0; const auto& [key, parent] : order) {
      for (int birth = 0; birth < litter; ++birth, ++child)
        ASSERT_EQ(std::tuple(children.ids[child], parent_of[child], order_of[child]),
                  std::tuple(parents + child, parent, birth));
    }
  }
}

}  // namespace
}  // namespace stigmo::test
