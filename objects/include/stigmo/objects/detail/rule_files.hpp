// What a model needs to know of the files that its rules come from.
#pragma once

#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

struct RuleFile {
  Rule rule;
  /// The user's headers that the file includes, or the modules that it imports, directly or not.
  std::vector<std::filesystem::path> dependencies;
};

/// Does the work of Rule::from_file.
RuleFile load_rule_file(const std::filesystem::path& file, const std::string& name);

/// A hash of the rule's header and the user's headers that it includes, or of its code in Python.
/// It is 0 for a rule that is compiled in.
uint64 source_hash(const Rule& rule);

}  // namespace stigmo::detail
