#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo {

/// The rules that come with Stigmo, by the names that model files give them.
const std::map<std::string, Rule>& bundled_rules();

}  // namespace stigmo
