// Runs a cell rule on a tile of a fused pass.
#pragma once

#include <stigmo/kernels/detail/rules/declaration.hpp>

namespace stigmo::detail {

/// A pass may be discarded and repeats the cells of its margins, so it cannot count. Nor does it see agents.
template <class Declared>
inline constexpr bool can_run_on_tiles =
    env_count<Declared, MemberType::counter, MemberType::population> == 0;

/// One step of a rule on one tile. The rule sees the tile as its lattice, and sets values in registers.
template <class Declared>
class TileRule {
  using EnvMembers = typename Declared::EnvMembers;
  static constexpr int32 set_fields = EnvMembers::StigmoTypes::template count_of<MemberType::field>;

 public:
  struct Result {
    float values[max(set_fields, 1)];
  };

  /// What shows whether the rule has done anything wrong in the cells so far.
  struct Violations {
    float largest_set = 0;
    uint32 faults = 0;

    bool is_at_fault() const { return faults != 0 || !(largest_set <= value_limit); }
  };

  /// Whether the rule declares no reach, and so reads no cell but its own.
  static constexpr bool is_pointwise =
      is_same<typename Declared::Reach, typename Declared::template Constant<0>>;
  static constexpr int32 bound_fields =
      set_fields + EnvMembers::StigmoTypes::template count_of<MemberType::const_field>;

  /// `plane(member, is_next)` gives the tile's memory for a member of the Env that names a field.
  template <class Plane>
  TileRule(const KernelParams& params, const typename Declared::Env& env, int64 tick, int32 pitch,
           const uint8* passages, const Plane& plane)
      : params_{params}, env_{env}, tick_{tick} {
    constexpr int32 endless = 1 << 30;
    params_.lattice = {endless, endless, pitch, Edges::torus, 8, passages, 0, 0};
    params_.pitch = pitch;
    // This is the reach that the host has worked out, but often it is a constant to the compiler.
    typename Declared::Reach reach{};
    copy_bytes(reach, env, sizeof reach);
    params_.reach = -floor(-static_cast<float>(reach.stigmo_value()));
    number_fields(env_);
    for_each_member(env_, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(ConstFieldRef, Member)) member.values_ = plane(member, false);
      if constexpr (is_same<Member, FieldRef>) member.next_values_ = plane(member, true);
    });
  }

  /// Runs the rule for a cell of the grid, which lies at `place` in the tile.
  STIGMO_FLATTENED Result run(Cell cell, Cell place, Violations& violations) const {
    // The lattice moves with the cell, so that the offsets of its neighbors are constants.
    constexpr Cell center{max_tile_margin, max_tile_margin};
    const int32 shift = (place.y - center.y) * static_cast<int32>(params_.pitch) + place.x - center.x;
    KernelParams params = params_;
    if (params.lattice.passages) params.lattice.passages += shift;
    EnvMembers env = env_;
    for_each_field_of(env, [&](ConstFieldRef& field, bool /*is_set*/) { field.values_ += shift; });

    CellSelf here{params, tick_, cell, {}};
    here.variant_.is_tile = true;
    here.place_ = center;
    if (STIGMO_ON_GPU) here.largest_set_ = violations.largest_set;
    Result result{};
    for_each_set_field(env, [&](FieldRef& field, int32 index) {
      result.values[index] = here.sense(field);
      field.next_values_ = &result.values[index];
    });
    typename Declared::Type{}.step(here, env);
    // A GPU keeps a running maximum in one instruction a value. A CPU can vectorize only a sum of flags.
    if (STIGMO_ON_GPU) violations.largest_set = here.largest_set_;
    violations.faults |= here.is_at_fault() | (!STIGMO_ON_GPU && !(here.largest_set_ <= value_limit));
    return result;
  }

  /// Calls `visit(field, is_set)` for each member of the Env that names a field.
  template <class Visit>
  void for_each_field(const Visit& visit) {
    for_each_field_of(env_, visit);
  }

  void store(Cell place, const Result& result) {
    for_each_set_field(env_, [&](const FieldRef& field, int32 index) {
      field.next_values_[place.y * static_cast<int32>(params_.pitch) + place.x] = result.values[index];
    });
  }

#if !STIGMO_ON_GPU
  /// FusedParams::run_rule. The compiler can vectorize its loop over each run of open cells.
  static bool run_on_cpu(const void* arguments, const CachedTile& cached) {
    const auto& launch = *static_cast<const RuleLaunch<FusedParams>*>(arguments);
    uint32 faults = 0;
    run_natively([&] {
      typename Declared::Env env;
      copy_bytes(env, launch.env, sizeof env);
      const int32 pitch = launch.params.tiling.columns;
      TileRule rule{launch.params,
                    env,
                    launch.params.tick.number() + cached.step,
                    pitch,
                    cached.passages,
                    [&](const ConstFieldRef& field, bool is_next) {
                      return (is_next ? cached.next_values : cached.values)[field.key_.index];
                    }};
      const auto [first, end] = cached.area;
      for (int32 y = first.y; y < end.y; ++y) {
        const int32 row = cached.tile.row(launch.params.lattice, y);
        for (int32 x = first.x; x < end.x; ++x) {
          int32 wall = cached.passages ? x : end.x;
          while (wall < end.x && cached.passages[y * pitch + wall] != wall_passages) ++wall;
          faults |= rule.run_along(cached.columns, row, {x, y}, wall);
          x = wall;
        }
      }
    });
    return faults != 0;
  }
#endif

 private:
  template <class Visit>
  static void for_each_field_of(EnvMembers& env, const Visit& visit) {
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(ConstFieldRef, Member)) visit(member, is_same<Member, FieldRef>);
    });
  }

  template <class Visit>
  static void for_each_set_field(EnvMembers& env, const Visit& visit) {
    int32 index = 0;
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, FieldRef>) visit(member, index++);
    });
  }

#if !STIGMO_ON_GPU
  STIGMO_FLATTENED uint32 run_along(const int32* columns, int32 row, Cell first, int32 end) {
    Violations violations;
    STIGMO_INDEPENDENT
    for (int32 x = first.x; x < end; ++x)
      store({x, first.y}, run({columns[x], row}, {x, first.y}, violations));
    return violations.faults;
  }
#endif

  KernelParams params_;
  EnvMembers env_;
  int64 tick_;
};

}  // namespace stigmo::detail
