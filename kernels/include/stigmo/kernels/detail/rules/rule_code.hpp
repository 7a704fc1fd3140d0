// A compiled rule with its types erased. It is all that a world knows of the rule.
#pragma once

#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/kernels/detail/resident/description.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

inline constexpr int32 max_members = 128;

/// Storage large enough for any rule's Env or state.
struct alignas(8) StructImage {
  uint8 bytes[1536];
};

/// The members of an Env or a state, in the order of their declaration's list.
struct StructLayout {
  struct Member {
    MemberType type;
    int32 offset;
  };

  const char* names;  ///< separated by commas
  int32 count;
  int32 bytes;  ///< 0 for an empty struct
  Member members[max_members];
  StructImage defaults;
};

/// A launch's arguments. The host passes an image of the Env, and the kernel takes it as its own type.
template <class AnyParams, class Env = StructImage>
struct RuleLaunch {
  AnyParams params;
  alignas(8) Env env;
};
using AgentProgram = Program<RuleLaunch<AgentKernelParams>>;
using CellProgram = Program<RuleLaunch<KernelParams>>;

struct RuleCode {
  const char* name;
  StructLayout (*state)();
  StructLayout (*env)();
  double (*reach)(const StructImage& env);
  bool (*claims)(const StructImage& env);
  bool gives_birth;
  uint32 env_bytes;

  // A program that the rule lacks has a null name.
  AgentProgram start;
  AgentProgram step;
  AgentProgram settle;
  CellProgram cell_step;
  Program<ResidentLaunch> resident;  ///< for GPUs only
};

}  // namespace stigmo::detail
