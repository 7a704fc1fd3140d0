// What STIGMO_AGENT and STIGMO_CELL_RULE make of their clauses: a struct that can enumerate a rule's members.
#pragma once

#include <stigmo/kernels/detail/rules/rule_code.hpp>
#include <stigmo/kernels/self.hpp>

namespace stigmo::detail {

/// An array stands for so many members of its elements' type.
template <class T>
struct Elements {
  using Type = T;
  static constexpr int32 count = 1;
};
template <class T, uint64 length>
struct Elements<T[length]> {
  static_assert(is_same<T, float> || is_same<T, int32> || is_same<T, bool>,
                "an array in a rule has one dimension, and holds float, int or bool");
  using Type = T;
  static constexpr int32 count = length;
};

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
  else if constexpr (is_same<T, ExchangeRef>)
    return MemberType::exchange;
  else if constexpr (__is_base_of(SeenPopulation, T))
    return MemberType::population;
  else if constexpr (__is_base_of(OffspringPopulation, T))
    return MemberType::offspring;
  else if constexpr (is_same<T, Measure>)
    return MemberType::measure;
  else {
    static_assert(is_same<T, Counter>,
                  "a rule's members are float, int or bool, and in its Env also ConstFieldRef, FieldRef, "
                  "StockRef, ExchangeRef, PopulationRef, OffspringRef, Measure or Counter");
    return MemberType::counter;
  }
}

template <MemberType... type>
constexpr int32 is_among(MemberType own) {
  return ((own == type) || ...);
}

template <class... Member>
struct MemberTypes {
  static constexpr int32 count = (0 + ... + Elements<Member>::count);
  template <MemberType... type>
  static constexpr int32 count_of =
      (0 + ... +
       (Elements<Member>::count * is_among<type...>(member_type<typename Elements<Member>::Type>())));
};
template <class... Member>
MemberTypes<Member...> types_of(const Member&... member);

/// The defaults, which a clause hides with a member of the same name. A clause derives from the rule's struct
/// so that its arguments can name that struct's members. The stigmo prefix avoids clashes with those names.
template <class Rule, class RuleEnv = typename Rule::Env>
struct Declaration {
  using Type = Rule;
  using Env = RuleEnv;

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
  using Captured = Unlisted<Env>;
  using Recipients = Unlisted<Env>;
  using Reach = Constant<0>;
  using Unlimited = Constant<1 << 30>;
  using MaxMove = Unlimited;
  using Claims = Constant<false>;
  static constexpr bool stigmo_may_claim = false;
  static constexpr bool stigmo_gives_birth = false;
  static constexpr bool stigmo_jumps = false;
};

/// How many members of a rule's Env have one of these types.
template <class Declared, MemberType... type>
inline constexpr int32 env_count = Declared::EnvMembers::StigmoTypes::template count_of<type...>;

/// Calls `visit(member, offset)` for each listed member, and for each element of a listed array.
template <class Members, class Visit>
void for_each_member(Members& members, const Visit& visit) {
  const auto visit_one = [&](auto& member) {
    visit(member, static_cast<int32>(reinterpret_cast<char*>(&member) - reinterpret_cast<char*>(&members)));
  };
  const auto visit_elements = [&]<class Member>(Member& member) {
    if constexpr (is_same<Member, typename Elements<Member>::Type>) {
      visit_one(member);
    } else {
      STIGMO_UNROLLED
      for (auto& element : member) visit_one(element);
    }
  };
  members.stigmo_visit([&](auto&... member) { (visit_elements(member), ...); });
}

/// Gives each field of an Env the `place_` that the host has set already, so that the compiler knows it.
template <class EnvMembers>
void number_fields(EnvMembers& env) {
  uint32 place = 0;
  for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
    if constexpr (__is_base_of(ConstFieldRef, Member)) member.place_ = place++;
  });
}

/// The Declaration of a rule, which STIGMO_DECLARE lets argument-dependent lookup find.
template <class Rule>
using DeclarationOf = decltype(stigmo_declaration(static_cast<const Rule*>(nullptr)));

template <class Rule>
uint32 float_words_of() {
  typename DeclarationOf<Rule>::StateMembers members{};
  uint32 float_words = 0;
  for_each_member(members, [&]<class Member>(Member& /*member*/, int32 offset) {
    if constexpr (is_same<Member, float>) float_words |= 1U << offset / 4;
  });
  return float_words;
}

/// The member at `offset` in a state, from the word that holds it.
template <class Member>
Member member_from(uint32 word, int32 offset) {
  if constexpr (is_same<Member, float>)
    return float_of(word);
  else
    return static_cast<Member>(is_same<Member, bool> ? word >> offset % 4 * 8 & 0xFF : word);
}

// It goes member by member, since compilers pack the words of a plain copy together only to take them apart.
template <class Rule, class WordAt>
Rule state_from(const WordAt& word_at) {
  typename DeclarationOf<Rule>::StateMembers members{};
  for_each_member(members, [&]<class Member>(Member& member, int32 offset) {
    member = member_from<Member>(word_at(offset / 4), offset);
  });
  return members;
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
  static_assert(Types::template count_of<MemberType::offspring> <= max_offspring_refs,
                "a rule has at most 4 OffspringRefs");
  static_assert(Types::template count_of<MemberType::exchange> <= max_exchange_refs,
                "a rule has at most 8 ExchangeRefs");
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
      !requires { &Rule::start; } || requires(Rule rule, Me& me, const Env& env) { rule.start(me, env); },
      "write it as: void start(stigmo::Self& me, const Env& env), or with a CellSelf in a cell rule");
  static_assert(
      !requires { &Rule::settle; } || requires(Rule rule, Me& me, const Env& env) { rule.settle(me, env); },
      "write it as: void settle(stigmo::Self& me, const Env& env)");
  static_assert(
      requires { &Rule::start; } || !requires(Rule rule, Me& me, const Env& env) { rule.setup(me, env); },
      "nothing calls setup: the function that runs once for each agent is named start");
  return true;
}

/// Whether the rule has a `start` that may change the world, which is one that takes no const `Me`.
template <class Rule, class Me>
inline constexpr bool has_active_start = requires {
  &Rule::start;
} && !requires(Rule rule, const Me& me, const typename Rule::Env& env) { rule.start(me, env); };

#if !STIGMO_ON_GPU
/// The rule that a member of an Env names as its template argument, if it does.
template <class Member>
const RuleCode* rule_named_by() {
  if constexpr (__is_base_of(NamedPopulation, Member)) {
    using Agent = typename Member::StigmoAgent;
    if constexpr (!is_same<Agent, void>) return &stigmo_rule_code(static_cast<const Agent*>(nullptr));
  }
  return nullptr;
}

template <class Members>
StructLayout layout_of() {
  Members members{};
  StructLayout layout{Members::stigmo_names, 0, __is_empty(Members) ? 0 : sizeof members, {}, {}};
  for_each_member(members, [&]<class Member>(Member& member, int32 offset) {
    layout.members[layout.count++] = {member_type<Member>(), offset, 0, rule_named_by<Member>()};
    copy_bytes(layout.defaults.bytes[offset], member, sizeof member);
  });
  members.stigmo_visit([&]<class... Member>(Member&... /*member*/) {
    [[maybe_unused]] StructLayout::Member* next = layout.members;
    ((next->length = is_same<Member, typename Elements<Member>::Type> ? 0 : Elements<Member>::count,
      next += Elements<Member>::count),
     ...);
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
#define STIGMO_SOME(Members, Base, ...)                                    \
  struct Members : Base {                                                  \
    using StigmoTypes = decltype(::stigmo::detail::types_of(__VA_ARGS__)); \
    static constexpr const char* stigmo_names = #__VA_ARGS__;              \
    template <class StigmoVisit>                                           \
    void stigmo_visit(const StigmoVisit& stigmo_call) {                    \
      stigmo_call(__VA_ARGS__);                                            \
    }                                                                      \
  };
// The structured binding exists only to fail to compile unless the list has as many names as the struct.
#define STIGMO_LIST(Members, Base, ...)                                  \
  STIGMO_SOME(Members, Base, __VA_ARGS__)                                \
  __VA_OPT__(static void list_every_member_of_##Base(Base& stigmo_all) { \
    [[maybe_unused]] auto& [__VA_ARGS__] = stigmo_all;                   \
  })
#define STIGMO_POPULATIONS(Members, ...)                                                                   \
  STIGMO_SOME(Members, Env, __VA_ARGS__)                                                                   \
  static_assert(                                                                                           \
      Members::StigmoTypes::count > 0 &&                                                                   \
          Members::StigmoTypes::count_of<::stigmo::MemberType::population> == Members::StigmoTypes::count, \
      "captures(...) and sends(...) list one or more PopulationRefs of the rule's Env");
#define STIGMO_VALUE(Clause, ...)                     \
  struct Clause : Env {                               \
    auto stigmo_value() const { return __VA_ARGS__; } \
  };

#define STIGMO_CLAUSE_state(...) STIGMO_LIST(StateMembers, Type, __VA_ARGS__)
#define STIGMO_CLAUSE_env(...) STIGMO_LIST(EnvMembers, Env, __VA_ARGS__)
#define STIGMO_CLAUSE_reach(...) STIGMO_VALUE(Reach, __VA_ARGS__)
#define STIGMO_CLAUSE_max_move(...) STIGMO_VALUE(MaxMove, __VA_ARGS__)
#define STIGMO_CLAUSE_claims(...)                        \
  STIGMO_VALUE(Claims, true __VA_OPT__(&&(__VA_ARGS__))) \
  static constexpr bool stigmo_may_claim = true;
#define STIGMO_CLAUSE_births() static constexpr bool stigmo_gives_birth = true;
#define STIGMO_CLAUSE_captures(...) STIGMO_POPULATIONS(Captured, __VA_ARGS__)
#define STIGMO_CLAUSE_sends(...) STIGMO_POPULATIONS(Recipients, __VA_ARGS__)
#define STIGMO_CLAUSE_jumps() static constexpr bool stigmo_jumps = true;
#define STIGMO_CLAUSE_

#define STIGMO_CLAUSES(a, b, c, d, e, f, g, h, i, surplus, ...)                               \
  static_assert(sizeof(#surplus) == 1, "a rule has at most nine clauses, each of them once"); \
  STIGMO_CLAUSE_##a STIGMO_CLAUSE_##b STIGMO_CLAUSE_##c STIGMO_CLAUSE_##d STIGMO_CLAUSE_##e   \
      STIGMO_CLAUSE_##f STIGMO_CLAUSE_##g STIGMO_CLAUSE_##h STIGMO_CLAUSE_##i

#define STIGMO_DECLARE(Rule, Me, ...)                                                           \
  struct Rule##Declaration : ::stigmo::detail::Declaration<Rule> {                              \
    STIGMO_CLAUSES(__VA_ARGS__, , , , , , , , , , )                                             \
  };                                                                                            \
  [[maybe_unused]] inline Rule##Declaration stigmo_declaration(const Rule*) { return {}; }      \
  static_assert(::stigmo::detail::is_well_listed<Rule, Rule##Declaration::StateMembers>() &&    \
                ::stigmo::detail::is_well_listed<Rule::Env, Rule##Declaration::EnvMembers>() && \
                ::stigmo::detail::is_well_called<Rule, ::stigmo::Me>())
// NOLINTEND(bugprone-macro-parentheses)
