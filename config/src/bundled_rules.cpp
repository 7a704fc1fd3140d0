#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/rules/all.hpp>

namespace stigmo {

const std::map<std::string, Rule>& bundled_rules() {
  static const std::map<std::string, Rule> by_name{
      {"ants", Rule::of<rules::Ant>()},
      {"foragers", Rule::of<rules::Forager>()},
      {"gray_scott", Rule::of<rules::GrayScott>()},
      {"physarum", Rule::of<rules::Physarum>()},
      {"regrowth", Rule::of<rules::Regrowth>()},
  };
  return by_name;
}

}  // namespace stigmo
