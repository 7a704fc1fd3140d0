// The prelude for a user's header that is compiled at run time. It makes the library list its rules. Their
// GPU code is compiled separately, once it is known which GPU will run it.
#pragma once

#define STIGMO_IN_PACK
#define STIGMO_ENLIST(Rule)                                 \
  static const ::stigmo::detail::Enlisted Rule##_enlisted { \
    stigmo_rule_code(static_cast<const Rule*>(nullptr))     \
  }

// The library carries this header and all that it includes, so that is also what rules in Python need.
#include <stigmo/kernels/detail/rules/checks.hpp>
#include <stigmo/kernels/detail/rules/python.hpp>

namespace stigmo::detail {

static const GpuCode pack_code{};

struct Enlisted {
  static inline const Enlisted* last = nullptr;

  explicit Enlisted(const RuleCode& rule) : code{&rule}, earlier{last} { last = this; }

  const RuleCode* code;
  const Enlisted* earlier;
};

/// The rules from the last to the first, and then null.
extern "C" [[gnu::visibility("default")]] const RuleCode* stigmo_rule_at(int32 index) {
  const Enlisted* rule = Enlisted::last;
  for (; rule != nullptr && index > 0; --index) rule = rule->earlier;
  return rule != nullptr ? rule->code : nullptr;
}

}  // namespace stigmo::detail
