// Rules written once, in plain C++ without standard headers, for every kind of engine:
//
//   struct Ant {
//     float heading;
//     struct Env { stigmo::FieldRef trail; float wobble = 7; };
//     void step(stigmo::Self& me, const Env& env) {
//       heading += env.wobble * me.uniform("wobble", -1, 1);
//       me.move(heading, 1);
//       me.deposit(env.trail, 1);
//     }
//   };
//   STIGMO_AGENT(Ant, state(heading), env(trail, wobble), reach(1));
//
// stigmo_add_kernels() in CMake compiles such a header at build time, and Rule::from_file at run time.
#pragma once

#include <stigmo/kernels/portable.hpp>
#if STIGMO_ON_GPU
#include <stigmo/kernels/detail/fused/gpu_tile.hpp>
#include <stigmo/kernels/detail/resident/runner.hpp>
#else
#include <stigmo/kernels/detail/rules/rule_programs.hpp>
#endif

namespace stigmo {

namespace detail {

/// The type in which two numbers of different types are compared: float if either is one, and else that of
/// their sum. An unsigned sum would turn a negative number into a large one, so int64 takes its place.
template <class A, class B>
constexpr auto common_number() {
  if constexpr (is_same<A, float> || is_same<B, float>)
    return float{};
  else if constexpr (static_cast<decltype(A{} + B{})>(-1) > 0)
    return int64{};
  else
    return A{} + B{};
}

template <class A, class B>
concept MixedNumbers =
    !is_same<A, B> && (is_same<A, float> || is_same<B, float> || !(__is_class(A) || __is_class(B)));

}  // namespace detail

/// min and max of numbers of different types, such as a float and 0, or an int and an ID.
template <class A, class B>
  requires detail::MixedNumbers<A, B>
constexpr auto min(A a, B b) {
  using Common = decltype(detail::common_number<A, B>());
  return min(static_cast<Common>(a), static_cast<Common>(b));
}
template <class A, class B>
  requires detail::MixedNumbers<A, B>
constexpr auto max(A a, B b) {
  using Common = decltype(detail::common_number<A, B>());
  return max(static_cast<Common>(a), static_cast<Common>(b));
}

}  // namespace stigmo

/// Declares an agent's rule, in the rule's own namespace. The clauses may come in any order:
///
///   state(a, b)  every data member of the rule
///   env(c, d)    every data member of its Env
///   reach(r)     how far it senses and moves in a step; an expression of the Env's members
///   max_move(d)  how far it moves, claims and gives birth, if that is less; strips then exchange less
///   claims(when) it claims cells; `when`, which may be left out, is such an expression too
///   births()     its population can grow
///   captures(p)  it captures agents of these PopulationRefs of its Env
///   sends(p)     it sends amounts to agents of these
///   jumps()      it jumps to free cells anywhere
#define STIGMO_AGENT(Rule, ...)                                                                     \
  STIGMO_DECLARE(Rule, Self, __VA_ARGS__);                                                          \
  STIGMO_AGENT_KERNEL(STARTS, Rule, start, start, false)                                            \
  STIGMO_AGENT_KERNEL(PLANES, Rule, step, step, false)                                              \
  STIGMO_AGENT_KERNEL(PLANES, Rule, settle, settle, false)                                          \
  STIGMO_AGENT_KERNEL(PLANES, Rule, fast, step, true, false)                                        \
  STIGMO_AGENT_KERNEL(PLANES, Rule, fast_step, step, true)                                          \
  STIGMO_AGENT_KERNEL(PLANES, Rule, fast_settle, settle, true)                                      \
  STIGMO_AGENT_KERNEL(VOLUMES, Rule, volume_step, step, false, true, true)                          \
  STIGMO_AGENT_KERNEL(VOLUMES, Rule, volume_settle, settle, false, true, true)                      \
  STIGMO_RESIDENT_KERNEL(Rule, ResidentAgents)                                                      \
  STIGMO_RULE_CODE(Rule, agent_code, #Rule "_start", #Rule "_step", #Rule "_settle", #Rule "_fast", \
                   #Rule "_fast_step", #Rule "_fast_settle", #Rule "_volume_step", #Rule "_volume_settle")

/// Declares a cell rule, whose `step` takes a CellSelf. The clauses are `env` and `reach`.
#define STIGMO_CELL_RULE(Rule, ...)                           \
  STIGMO_DECLARE(Rule, CellSelf, __VA_ARGS__);                \
  STIGMO_CELL_KERNEL(PLANES, Rule, step, false)               \
  STIGMO_CELL_KERNEL(STARTS, Rule, start, true)               \
  STIGMO_CELL_KERNEL(VOLUMES, Rule, volume_step, false, true) \
  STIGMO_FUSED_KERNEL(Rule)                                   \
  STIGMO_RESIDENT_KERNEL(Rule, ResidentCells)                 \
  STIGMO_RULE_CODE(Rule, cell_code, #Rule "_step", #Rule "_fused", #Rule "_start", #Rule "_volume_step")

// NOLINTBEGIN(bugprone-macro-parentheses)
#define STIGMO_AGENT_KERNEL(group, Rule, name, phase, ...)                                         \
  STIGMO_RULE_KERNEL(group, Rule, name, agent_block_threads<Rule##Declaration>, AgentKernelParams, \
                     AgentRunner<Rule##Declaration, ::stigmo::detail::Phase::phase>::run_block<__VA_ARGS__>)
#define STIGMO_CELL_KERNEL(group, Rule, name, ...)                        \
  STIGMO_RULE_KERNEL(group, Rule, name, rule_block_threads, KernelParams, \
                     CellRunner<Rule##Declaration>::run_block<__VA_ARGS__>)

#define STIGMO_RULE_KERNEL(group, Rule, phase, threads, AnyParams, ...)                                      \
  STIGMO_FOR_##group(extern "C" __global__ void __launch_bounds__(::stigmo::detail::threads) Rule##_##phase( \
      const ::stigmo::detail::RuleLaunch<::stigmo::detail::AnyParams, Rule::Env> launch) {                   \
    ::stigmo::detail::__VA_ARGS__(launch);                                                                   \
  })
#define STIGMO_RESIDENT_KERNEL(Rule, Stages)                                                          \
  STIGMO_FOR_RESIDENT(extern "C" __global__ void __launch_bounds__(                                   \
      ::stigmo::detail::max_resident_threads,                                                         \
      1) Rule##_resident(const ::stigmo::detail::ResidentLaunch launch) {                             \
    ::stigmo::detail::ResidentRunner<::stigmo::detail::Stages<Rule##Declaration>>::run_block(launch); \
  })
#define STIGMO_FUSED_KERNEL(Rule)                                                                        \
  STIGMO_FOR_PLANES(                                                                                     \
      extern "C" __global__ void __launch_bounds__(::stigmo::detail::max_tile_threads, 2) Rule##_fused(  \
          const __grid_constant__ ::stigmo::detail::RuleLaunch<::stigmo::detail::FusedParams, Rule::Env> \
              launch) { ::stigmo::detail::run_fused_pass<Rule##Declaration>(launch); })

// The groups of a rule's GPU kernels. At run time each group is compiled when a world first needs it, and a
// prelude defines these macros so as to leave the others out.
#ifndef STIGMO_FOR_STARTS
#if STIGMO_ON_GPU
#define STIGMO_FOR_STARTS(...) __VA_ARGS__
#else
#define STIGMO_FOR_STARTS(...)
#endif
#define STIGMO_FOR_PLANES STIGMO_FOR_STARTS
#define STIGMO_FOR_VOLUMES STIGMO_FOR_STARTS
#define STIGMO_FOR_RESIDENT STIGMO_FOR_STARTS
#endif

// A pack that is loaded at run time defines this, to list its rules.
#ifndef STIGMO_ENLIST
#define STIGMO_ENLIST(Rule) static_assert(true)
#endif

#if STIGMO_ON_GPU
#define STIGMO_RULE_CODE(...) static_assert(true)
#elif defined(STIGMO_IN_PACK)
// Weak, since a header of rules may be included by another one.
#define STIGMO_RULE_CODE(Rule, make, ...)                                                             \
  struct Rule##Entries {                                                                              \
    static constexpr const char* names[] = {__VA_ARGS__};                                             \
    static constexpr const char* resident = #Rule "_resident";                                        \
  };                                                                                                  \
  [[gnu::weak]] const ::stigmo::detail::RuleCode& stigmo_rule_code(const Rule*) {                     \
    static constexpr auto code =                                                                      \
        ::stigmo::detail::make<Rule##Declaration, Rule##Entries>(#Rule, ::stigmo::detail::pack_code); \
    return code;                                                                                      \
  }                                                                                                   \
  STIGMO_ENLIST(Rule)
#else
#define STIGMO_RULE_CODE(Rule, ...) const ::stigmo::detail::RuleCode& stigmo_rule_code(const Rule*)
#endif
// NOLINTEND(bugprone-macro-parentheses)
