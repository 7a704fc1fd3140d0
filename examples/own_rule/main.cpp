// The rule compiled into a program. model.toml has the stigmo command compile the same header at run time.
#include <iostream>
#include <stigmo/stigmo.hpp>

#include "termite.hpp"

int main() {
  stigmo::Registry registry;
  const stigmo::World world{registry, {.width = 64, .height = 64, .seed = 1}};

  const auto chips = world.add_field("chips");
  chips.upload(std::vector<float>(1024, 1), {.x = 16, .y = 16, .width = 32, .height = 32});
  const auto termites = world.spawn<Termite>("termites", 150, {.chips = chips, .pile = chips});

  world.run(200).get();
  const auto lying = static_cast<stigmo::int64>(chips.summary().get().sum);
  const auto carried = termites.summary().get().counter("carrying");
  std::cout << lying + carried << " chips, of which " << carried << " are being carried\n";
}
