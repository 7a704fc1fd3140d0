#pragma once

#include <stigmo/kernels/detail/movement.hpp>
#include <stigmo/kernels/detail/queries.hpp>

namespace stigmo {

/// Names a random number: a string literal.
struct RandomKey {
  consteval RandomKey(const char* name) : hash{detail::mix(detail::hash_name(name))} {}
  uint64 hash;
};

/// What an agent and a cell both can do: look around and draw random numbers. A cell looks from its center.
///
/// Nothing that a rule touches may lie further than its reach, along either axis, from where the step began.
class Observer {
 public:
  /// Take it by reference: what a copy did would be lost.
  Observer(const Observer&) = delete;

  float x() const { return x_; }
  float y() const { return y_; }
  Cell cell() const { return {static_cast<int32>(x_), static_cast<int32>(y_)}; }
  int32 width() const { return scene_.lattice.width; }
  int32 height() const { return scene_.lattice.height; }
  /// The steps before this one.
  int64 tick() const { return tick_; }

  /// Toward a point of the world, the shorter way round.
  float heading_to(float x, float y) const { return heading_of(way_x(x), way_y(y)); }
  float distance_to(float x, float y) const { return sqrt(fma(way_x(x), way_x(x), way_y(y) * way_y(y))); }

  // Sensing. A wall, and all beyond a closed edge, holds 0.

  float sense(const ConstFieldRef& field) const { return field.values_[offset_of(cell())]; }
  float sense(const ConstFieldRef& field, float heading, float distance) const {
    const Direction direction = direction_of(heading);
    return sense_at(field, distance * direction.x, distance * direction.y);
  }
  float sense_at(const ConstFieldRef& field, float dx, float dy) const {
    const detail::Spot spot = look(dx, dy);
    return spot.exists ? field.values_[offset_of(spot.cell())] : 0;
  }
  /// False for a wall, and beyond a closed edge.
  bool is_open_at(float dx, float dy) const { return is_open(look(dx, dy)); }

  // A grid's queries. They reach one cell, or the radius.

  /// The heading of the largest or smallest open neighbor, or no_heading. Among equals the lowest heading
  /// wins, or with a key a random one.
  float uphill(const ConstFieldRef& field) const { return steepest(field, 1, 0); }
  float downhill(const ConstFieldRef& field) const { return steepest(field, -1, 0); }
  float uphill(const ConstFieldRef& field, RandomKey ties) const { return steepest(field, 1, bits(ties, 0)); }
  float downhill(const ConstFieldRef& field, RandomKey ties) const {
    return steepest(field, -1, bits(ties, 0));
  }

  Gradient gradient(const ConstFieldRef& field) const {
    return reaches_around(1) ? detail::sobel(view_of(field), cell()) : Gradient{};
  }
  float window_mean(const ConstFieldRef& field, int32 radius) const {
    return reaches_around(radius) ? detail::window_mean(view_of(field), cell(), radius) : 0;
  }
  float circular_mean(const ConstFieldRef& field, int32 radius) const {
    return reaches_around(radius) ? detail::circular_mean(view_of(field), cell(), radius) : 0;
  }

  // Random numbers. Each is a function of the seed, the population, the agent, the step, the key and the
  // index: asking twice gives the same number, and draws in a loop need an index.

  /// From `low` up to `high`.
  float uniform(RandomKey key, float low = 0, float high = 1, int32 index = 0) const {
    return fma(detail::unit_float(bits(key, index)), high - low, low);
  }
  bool chance(RandomKey key, float probability, int32 index = 0) const {
    return detail::unit_float(bits(key, index)) < probability;
  }
  /// One of 0, 1, ..., count − 1.
  int32 pick(RandomKey key, int32 count, int32 index = 0) const {
    return static_cast<int32>(detail::below(bits(key, index), max(count, 0)));
  }
  float normal(RandomKey key, float mean = 0, float deviation = 1, int32 index = 0) const {
    const uint64 both = draw(key, index);
    const float radius = sqrt(-2 * log(1 - detail::unit_float(static_cast<uint32>(both >> 32))));
    return fma(deviation * radius, cos_degrees(360 * detail::unit_float(static_cast<uint32>(both))), mean);
  }

 protected:
  Observer(const detail::Scene& scene, int64 tick, uint64 subject, float x, float y)
      : scene_{scene}, tick_{tick}, subject_{subject}, x_{x}, y_{y} {}

  /// Returns `is_right`, and remembers the misdeed if it is not.
  bool require(bool is_right, detail::Misdeed misdeed) const {
    if (!is_right) [[unlikely]]
      misdeeds_ |= 1U << static_cast<uint32>(misdeed);
    return is_right;
  }
  bool require_finite(float value) const {
    return require(detail::is_finite(value), detail::Misdeed::not_finite);
  }

  void report_misdeeds() const {
    if (is_snug() && !(furthest_ <= scene_.reach)) [[unlikely]] {
      require(false,
              detail::is_finite(furthest_) ? detail::Misdeed::past_reach : detail::Misdeed::not_finite);
    }
    if (misdeeds_ == 0) [[likely]]
      return;
    uint32 first = 0;
    while ((misdeeds_ >> first & 1) == 0) ++first;
    scene_.tick.report(scene_.rule, subject_, static_cast<detail::Misdeed>(first));
  }

  /// What lies at an offset. Past the reach there is nothing.
  detail::Spot look(float dx, float dy) const {
    if (is_snug()) return look_without_branches(dx, dy);
    if (abs(moved_x_ + dx) <= scene_.reach && abs(moved_y_ + dy) <= scene_.reach) [[likely]] {
      return detail::spot_at(scene_, x_ + dx, y_ + dy);
    }
    if (require_finite(dx) && require_finite(dy)) require(false, detail::Misdeed::past_reach);
    return {};
  }

  bool is_open(const detail::Spot& spot) const { return spot.exists && !scene_.lattice.is_wall(spot.cell()); }

  /// As Lattice::offset, in the one multiplication that a pitch of 32 bits allows.
  int64 offset_of(Cell cell) const {
    const auto row = static_cast<uint32>(scene_.lattice.row_in_memory(cell.y));
    return static_cast<int64>(uint64{row} * static_cast<uint32>(scene_.lattice.pitch) +
                              static_cast<uint32>(cell.x));
  }

  const detail::Scene& scene_;
  int64 tick_;
  uint64 subject_;
  float x_;
  float y_;
  float moved_x_ = -0.0F;  // adding it changes nothing, as a compiler knows
  float moved_y_ = -0.0F;
  detail::Quarters quarters_ = detail::Quarters::launch;

 private:
  float way_x(float x) const { return detail::shorter_way(x_, x, scene_.width, scene_.lattice.wraps_x()); }
  float way_y(float y) const { return detail::shorter_way(y_, y, scene_.height, scene_.lattice.wraps_y()); }

  bool is_snug() const { return quarters_ == detail::Quarters::snug_block; }

  /// On a small torus some thread of every warp crosses an edge. Misdeeds are told apart at the end.
  detail::Spot look_without_branches(float dx, float dy) const {
    const float far = detail::larger_size(moved_x_ + dx, moved_y_ + dy);
    furthest_ = detail::larger_size(furthest_, far);
    return {detail::wrapped_once(x_ + dx, scene_.width),
            detail::wrapped_once(y_ + dy, scene_.height),
            {},
            far <= scene_.reach};
  }

  bool reaches_around(int32 radius) const {
    const float furthest = max(abs(moved_x_), abs(moved_y_)) + static_cast<float>(radius);
    return require(furthest <= scene_.reach, detail::Misdeed::past_reach) && radius >= 0;
  }

  detail::FieldView view_of(const ConstFieldRef& field) const {
    detail::FieldView view{field.values_, scene_.lattice, {}};
    view.lattice.neighbors = field.neighbors_ == 4 ? 4 : 8;  // lets the code for other tables fall away
    return view;
  }

  float steepest(const ConstFieldRef& field, float sign, uint32 ties) const {
    const detail::FieldView view = view_of(field);
    return reaches_around(1) ? detail::steepest(view, cell(), sign, ties).heading(view.lattice) : no_heading;
  }

  uint64 draw(RandomKey key, int32 index) const {
    const uint64 stream = detail::derive(scene_.random_key, tick_) ^ key.hash;
    return detail::derive(stream + static_cast<uint64>(index) * 0xD1342543DE82EF95, subject_);
  }
  uint32 bits(RandomKey key, int32 index) const { return static_cast<uint32>(draw(key, index) >> 32); }

  mutable uint32 misdeeds_ = 0;
  mutable float furthest_ = 0;
};

}  // namespace stigmo
