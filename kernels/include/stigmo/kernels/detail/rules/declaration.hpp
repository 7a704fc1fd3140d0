// What STIGMO_AGENT and STIGMO_CELL_RULE make of their clauses: a struct that can enumerate a rule's members.
#pragma once

#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/kernels/self.hpp>

namespace stigmo::detail {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T>
constexpr MemberType member_type() {
  if constexpr (is_same<T, float>)
    return MemberType::real;
  else if constexpr (is_same<T, int32>)
    return MemberType::integer;
  else if constexpr (is_same<T, bool>)
    return MemberType::flag;
  else if constexpr (is_same<T, ConstFieldRef>)
    return MemberType::const_field;
  else if constexpr (is_same<T, FieldRef>)
    return MemberType::field;
  else if constexpr (is_same<T, StockRef>)
    return MemberType::stock;
  else {
    static_assert(is_same<T, Counter>,
                  "a rule's members are float, int or bool, and in its Env also ConstFieldRef, FieldRef, "
                  "StockRef or Counter");
    return MemberType::counter;
  }
}

template <class... Member>
struct MemberTypes {
  static constexpr int32 count = sizeof...(Member);
  template <MemberType... type>
  static constexpr int32 count_of =
      (0 + ... + [](MemberType own) { return ((own == type) || ...); }(member_type<Member>()));
};
template <class... Member>
MemberTypes<Member...> types_of(const Member&... member);

/// The defaults, which a clause hides with a member of the same name. A clause derives from the rule's struct
/// so that its arguments can name that struct's members. The stigmo prefix avoids clashes with those names.
template <class Rule>
struct Declaration {
  using Type = Rule;
  using Env = typename Rule::Env;

  template <class Base>
  struct Unlisted : Base {
    using StigmoTypes = MemberTypes<>;
    static constexpr const char* stigmo_names = "";
    template <class Visit>
    void stigmo_visit(const Visit& visit) {
      visit();
    }
  };
  template <auto value>
  struct Constant : Env {
    auto stigmo_value() const { return value; }
  };

  using StateMembers = Unlisted<Rule>;
  using EnvMembers = Unlisted<Env>;
  using Reach = Constant<0>;
  using Claims = Constant<false>;
  static constexpr bool stigmo_may_claim = false;
  static constexpr bool stigmo_gives_birth = false;
};

/// Calls `visit(member, offset)` for each listed member.
template <class Members, class Visit>
void for_each_member(Members& members, const Visit& visit) {
  members.stigmo_visit([&](auto&... member) {
    (visit(member, static_cast<int32>(reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&members))),
     ...);
  });
}

/// Checks at compile time that `Members` lists the members of `Struct`, within the limits of a world.
template <class Struct, class Members>
constexpr bool is_well_listed() {
  using Types = typename Members::StigmoTypes;
  static_assert(Types::count > 0 || __is_empty(Struct),
                "list every member of the rule in state(...), and of its Env in env(...)");
  static_assert(Types::count <= max_members && sizeof(Struct) <= sizeof(StructImage),
                "an Env has at most 128 members and 1536 bytes");
  static_assert(Types::template count_of<MemberType::counter> <= max_counters,
                "a rule has at most 8 counters");
  static_assert(__is_trivially_copyable(Struct), "a rule and its Env are plain structs");
  return true;
}

/// Checks at compile time that the rule's functions take what they will be given. `Me` is Self or CellSelf.
template <class Rule, class Me>
constexpr bool is_well_called() {
  using Env = typename Rule::Env;
  constexpr bool steps = requires(Rule rule, Me& me, const Env& env) { rule.step(me, env); };
  static_assert(steps || !is_same<Me, Self>, "an agent needs: void step(stigmo::Self& me, const Env& env)");
  static_assert(steps || is_same<Me, Self>,
                "a cell rule needs: void step(stigmo::CellSelf& me, const Env& env)");
  static_assert(
      !requires { &Rule::start; } ||
          requires(Rule rule, const Me& me, const Env& env) { rule.start(me, env); },
      "write it as: void start(const stigmo::Self& me, const Env& env)");
  static_assert(
      !requires { &Rule::settle; } || requires(Rule rule, Me& me, const Env& env) { rule.settle(me, env); },
      "write it as: void settle(stigmo::Self& me, const Env& env)");
  static_assert(
      requires { &Rule::start; } || !requires(Rule rule, Me& me, const Env& env) { rule.setup(me, env); },
      "nothing calls setup: the function that runs once for each agent is named start");
  return true;
}

#if !STIGMO_ON_GPU
template <class Members>
StructLayout layout_of() {
  Members members{};
  StructLayout layout{Members::stigmo_names, 0, __is_empty(Members) ? 0 : sizeof members, {}, {}};
  for_each_member(members, [&]<class Member>(Member& member, int32 offset) {
    layout.members[layout.count++] = {member_type<Member>(), offset};
    copy_bytes(layout.defaults.bytes[offset], member, sizeof member);
  });
  return layout;
}

template <class Clause, class Value>
Value evaluate(const StructImage& env) {
  Clause clause{};
  copy_bytes(clause, env, sizeof clause);
  Value value{};
  run_inlined([&] { value = static_cast<Value>(clause.stigmo_value()); });
  return value;
}
#endif

}  // namespace stigmo::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
// The structured binding exists only to fail to compile unless the list has as many names as the struct.
#define STIGMO_LIST(Members, Base, ...)                                    \
  struct Members : Base {                                                  \
    using StigmoTypes = decltype(::stigmo::detail::types_of(__VA_ARGS__)); \
    static constexpr const char* stigmo_names = #__VA_ARGS__;              \
    template <class StigmoVisit>                                           \
    void stigmo_visit(const StigmoVisit& stigmo_call) {                    \
      stigmo_call(__VA_ARGS__);                                            \
    }                                                                      \
  };                                                                       \
  __VA_OPT__(static void list_every_member_of_##Base(Base& stigmo_all) {   \
    [[maybe_unused]] auto& [__VA_ARGS__] = stigmo_all;                     \
  })
#define STIGMO_VALUE(Clause, ...)                     \
  struct Clause : Env {                               \
    auto stigmo_value() const { return __VA_ARGS__; } \
  };

#define STIGMO_CLAUSE_state(...) STIGMO_LIST(StateMembers, Type, __VA_ARGS__)
#define STIGMO_CLAUSE_env(...) STIGMO_LIST(EnvMembers, Env, __VA_ARGS__)
#define STIGMO_CLAUSE_reach(...) STIGMO_VALUE(Reach, __VA_ARGS__)
#define STIGMO_CLAUSE_claims(...)                        \
  STIGMO_VALUE(Claims, true __VA_OPT__(&&(__VA_ARGS__))) \
  static constexpr bool stigmo_may_claim = true;
#define STIGMO_CLAUSE_births() static constexpr bool stigmo_gives_birth = true;
#define STIGMO_CLAUSE_

#define STIGMO_CLAUSES(a, b, c, d, e, surplus, ...)                                           \
  static_assert(sizeof(#surplus) == 1, "a rule has at most five clauses, each of them once"); \
  STIGMO_CLAUSE_##a STIGMO_CLAUSE_##b STIGMO_CLAUSE_##c STIGMO_CLAUSE_##d STIGMO_CLAUSE_##e

#define STIGMO_DECLARE(Rule, Me, ...)                                                           \
  struct Rule##Declaration : ::stigmo::detail::Declaration<Rule> {                              \
    STIGMO_CLAUSES(__VA_ARGS__, , , , , , )                                                     \
  };                                                                                            \
  static_assert(::stigmo::detail::is_well_listed<Rule, Rule##Declaration::StateMembers>() &&    \
                ::stigmo::detail::is_well_listed<Rule::Env, Rule##Declaration::EnvMembers>() && \
                ::stigmo::detail::is_well_called<Rule, ::stigmo::Me>())
// NOLINTEND(bugprone-macro-parentheses)
