// A compiled rule with its types erased. It is all that a world knows of the rule.
#pragma once

#include <stigmo/kernels/detail/fused/pass.hpp>
#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/kernels/detail/resident/description.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

inline constexpr int32 max_members = 128;
inline constexpr uint32 rule_block_threads = 256;

/// Storage large enough for any rule's Env or state.
struct alignas(8) StructImage {
  uint8 bytes[1536];
};

struct RuleCode;

/// The members of an Env or a state, in the order of their declaration's list. An array gives a member for
/// each of its elements.
struct StructLayout {
  struct Member {
    MemberType type;
    int32 offset;
    int32 length;           ///< of the array whose first element this is, and otherwise 0
    const RuleCode* agent;  ///< the rule that a PopulationRef or an OffspringRef names, if any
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
using FusedProgram = Program<RuleLaunch<FusedParams>>;

#if !STIGMO_ON_GPU
/// Runs any fused pass on a CPU, and one without a cell rule on a GPU.
extern const FusedProgram fused_pass;
#endif

/// A program that the rule lacks has a null name.
struct RulePrograms {
  AgentProgram start;
  AgentProgram step;
  AgentProgram settle;
  CellProgram cell_start;
  CellProgram cell_step;
  FusedProgram fused;                ///< for GPUs only
  Program<ResidentLaunch> resident;  ///< for GPUs only

  template <class Visit>
  void for_each_program(const Visit& visit) {
    auto& [a, b, c, d, e, f, g] = *this;  // fails to compile if a program is left out
    [&](auto&... program) { (visit(program), ...); }(a, b, c, d, e, f, g);
  }
};

/// For CPUs that have SIMD. Each is null if the rule has no such form.
struct LaneCode {
  RunGroup step;
  RunGroup settle;
};

struct RuleCode : RulePrograms {
  const char* name;
  StructLayout (*state)();
  StructLayout (*env)();
  StructLayout (*captured)();    ///< the members of the Env that captures(...) lists
  StructLayout (*recipients)();  ///< the same for sends(...)
  double (*reach)(const StructImage& env);
  double (*max_move)(const StructImage& env);
  bool (*claims)(const StructImage& env);
  bool may_claim;  ///< it has a claims(...) clause, whether that holds or not
  bool gives_birth;
  bool jumps;
  bool has_active_start;  ///< its `start` may deposit, count or set
  uint32 env_bytes;
  /// A cell rule's FusedParams::run_rule. Null if the rule cannot be fused.
  bool (*step_tile)(const void* launch, const CachedTile& tile);
  bool suits_lanes;   ///< true also in a library that leaves `lanes` out
  LaneCode lanes[2];  ///< for worlds without walls, and with them
};

}  // namespace stigmo::detail
