// Access by name to the members of a rule's structs, for host code that does not know their types.
#pragma once

#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/rule.hpp>

namespace stigmo::detail {

struct PlacedMember : RuleMember {
  int32 offset;
  const RuleCode* agent = nullptr;  ///< the rule that a PopulationRef or an OffspringRef is declared for

  int32 bytes() const { return type == MemberType::flag ? 1 : 4; }

  // For numbers and flags, in a struct that starts at `image`.
  double read(const void* image) const;
  void write(void* image, double value) const;
  /// Throws InputError, which starts with `owner`, unless the member can hold the value.
  void check(double value, const std::string& owner) const;
};

std::vector<PlacedMember> members_of(const StructLayout& layout);

/// Whether the agents of one rule can be read as those of the other. Each may have been compiled on its own.
bool is_same_agent(const RuleCode& a, const RuleCode& b);

template <class Part>
std::size_t index_of(const std::vector<Part>& parts, const std::string& name, const std::string& owner,
                     const char* kind) {
  return index_among(names_of(parts), name, owner, kind);
}

}  // namespace stigmo::detail
