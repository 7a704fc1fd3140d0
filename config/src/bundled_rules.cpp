#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/rules/all.hpp>

namespace stigmo {

const std::map<std::string, Rule>& bundled_rules() {
  static const std::map<std::string, Rule> by_name{
      {"ants", Rule::of<rules::Ant>()},          {"epidemic", Rule::of<rules::Person>()},
      {"flocking", Rule::of<rules::Bird>()},     {"foragers", Rule::of<rules::Forager>()},
      {"grass", Rule::of<rules::Grass>()},       {"gray_scott", Rule::of<rules::GrayScott>()},
      {"moths", Rule::of<rules::Moth>()},        {"physarum", Rule::of<rules::Physarum>()},
      {"regrowth", Rule::of<rules::Regrowth>()}, {"schelling", Rule::of<rules::Household>()},
      {"sheep", Rule::of<rules::Sheep>()},       {"tumor", Rule::of<rules::TumorCell>()},
      {"wolves", Rule::of<rules::Wolf>()},
  };
  return by_name;
}

}  // namespace stigmo
