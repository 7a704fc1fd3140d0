#pragma once

#include <stigmo/kernels/detail/field/volume_view.hpp>
#include <stigmo/kernels/detail/rules/lane.hpp>
#include <stigmo/kernels/neighbors.hpp>

namespace stigmo {

namespace detail::python {
class Check;
}

/// Names a random number: a string literal.
struct RandomKey {
  consteval RandomKey(const char* name) : hash{detail::mix(detail::hash_name(name))}, text_{name} {}
  uint64 hash;
  const char* text_;
};

/// What an agent and a cell both can do: look around and draw random numbers. A cell looks from its center.
///
/// Nothing that a rule touches may lie further than its reach, along any axis, from where the step began.
///
/// Every rule runs in planes and in volumes. A heading, or an offset without dz, stays within the layer. In a
/// plane z is 0, and dz has no effect.
class Observer {
 public:
  /// Take an Observer by reference, since whatever a copy did would be lost.
  Observer(const Observer&) = delete;

  float x() const { return x_; }
  float y() const { return y_; }
  float z() const { return z_; }
  Cell cell() const { return {static_cast<int32>(x_), static_cast<int32>(y_)}; }
  int32 width() const {
    return variant_.is_tile ? static_cast<int32>(params_.across.length) : params_.lattice.width;
  }
  int32 height() const {
    if (is_volume()) return params_.layers.height;
    return variant_.is_tile ? static_cast<int32>(params_.down.length) : params_.lattice.height;
  }
  /// 0 in a plane.
  int32 depth() const { return is_volume() ? params_.layers.depth : 0; }
  /// The steps before this one.
  int64 tick() const { return tick_; }
  /// The world's units of length and time. A rule that acts only every N steps has an interval of N × dt.
  float cell_size() const { return params_.cell_size; }
  float dt() const { return params_.dt; }
  float interval() const { return params_.interval; }

  /// Toward a point of the world, the shorter way round.
  float heading_to(float x, float y) const { return heading_of(way_x(x), way_y(y)); }
  float distance_to(float x, float y) const { return sqrt(fma(way_x(x), way_x(x), way_y(y) * way_y(y))); }
  float distance_to(float x, float y, float z) const {
    const float way_z = is_volume() ? detail::shorter_way(params_.inward, params_.per_depth, z_, z) : 0;
    return sqrt(detail::squared_length<float>({way_x(x), way_y(y), way_z}, is_volume()));
  }

  // Sensing. A wall, and all beyond a closed edge, holds 0.

  float sense(const ConstFieldRef& field) const { return field.values_[offset_of(place())]; }
  float sense(const ConstFieldRef& field, float heading, float distance) const {
    const auto [dx, dy] = detail::vector_toward(heading, distance);
    return sense_at(field, dx, dy);
  }
  float sense_at(const ConstFieldRef& field, float dx, float dy, float dz = 0) const {
    if (variant_.is_tile) return field.values_[offset_of(look_in_tile(dx, dy))];
    detail::Spot spot = look(dx, dy, dz);
    if (variant_.is_lane) return lane_lattice().value_at(field, spot);
#if STIGMO_ON_GPU
    // In a rule's own launch, an unconditional load can take its constants from uniform registers.
    if (!variant_.is_block) {
      const int64 offset = offset_of(place_of(spot));
      const float value = field.values_[spot.exists ? offset : 0];
      return spot.exists ? value : 0;
    }
#endif
    return spot.exists ? field.values_[offset_of(place_of(spot))] : 0;
  }
  /// False for a wall, and beyond a closed edge.
  bool is_open_at(float dx, float dy, float dz = 0) const {
    return variant_.is_tile ? !params_.lattice.is_wall(look_in_tile(dx, dy)) : is_open(look(dx, dy, dz));
  }

  // The queries that a grid also has. They need a reach of one cell, or of the radius.

  /// The heading of the largest or smallest open neighbor, or no_heading. Among equals the lowest heading
  /// wins, or with a key a random one. In a volume only the four neighbors within the layer have headings.
  float uphill(const ConstFieldRef& field) const { return steepest(field, 1, 0); }
  float downhill(const ConstFieldRef& field) const { return steepest(field, -1, 0); }
  float uphill(const ConstFieldRef& field, RandomKey ties) const { return steepest(field, 1, bits(ties, 0)); }
  float downhill(const ConstFieldRef& field, RandomKey ties) const {
    return steepest(field, -1, bits(ties, 0));
  }

  Gradient gradient(const ConstFieldRef& field) const {
    Gradient3 slopes = gradient_3d(field);
    return {slopes.x, slopes.y};
  }
  Gradient3 gradient_3d(const ConstFieldRef& field) const {
    if (!reaches_around(1)) return {};
    if (is_volume()) return volume_of(field).gradient(place());
    Gradient slopes =
        variant_.is_lane ? lane_lattice().sobel(field, place()) : detail::sobel(view_of(field), place());
    return {slopes.x, slopes.y, 0};
  }
  float window_mean(const ConstFieldRef& field, int32 radius) const {
    if (!reaches_around(radius)) return 0;
    return is_volume() ? detail::window_mean(volume_of(field), place(), radius)
                       : detail::window_mean(view_of(field), place(), radius);
  }
  float circular_mean(const ConstFieldRef& field, int32 radius) const {
    if (!reaches_around(radius)) return 0;
    return is_volume() ? detail::circular_mean(volume_of(field), place(), radius)
                       : detail::circular_mean(view_of(field), place(), radius);
  }

  // Other agents, as they were when the step began. Each search gives a range that has `count()`, `empty()`,
  // `nearest()` and `where(test)`. It holds each agent once, and never the observer itself.

  /// Those at most `radius` from where the observer began the step.
  template <class Agent>
  auto neighbors(const PopulationRef<Agent>& population, float radius) const {
    const bool is_allowed = may_search(radius, radius);
    return search<Agent>(population, detail::Ball{start_, is_allowed && radius >= 0 ? radius : -1});
  }
  /// Those in the observer's present cell, or in the cell at an offset.
  template <class Agent>
  auto agents_here(const PopulationRef<Agent>& population) const {
    return agents_around(population, 0);
  }
  template <class Agent>
  auto agents_at(const PopulationRef<Agent>& population, float dx, float dy, float dz = 0) const {
    const float far = furthest_after(dx, dy, dz);
    detail::Spot spot = may_search(far, far) ? look(dx, dy, dz) : detail::Spot{};
    return search_cells<Agent>(population, spot.exists ? spot : here(), spot.exists ? 0 : -1);
  }
  /// Those in the square or cube of 2 × `radius` + 1 cells a side around the present one.
  template <class Agent>
  auto agents_around(const PopulationRef<Agent>& population, int32 radius) const {
    const auto cells = static_cast<float>(radius);
    const bool is_allowed = may_search(cells, furthest_after(-0.0F, -0.0F, -0.0F) + cells);
    return search_cells<Agent>(population, here(), is_allowed && radius >= 0 ? cells : -1);
  }
  template <class Agent>
  bool is_occupied(const PopulationRef<Agent>& population, float dx, float dy, float dz = 0) const {
    return !agents_at(population, dx, dy, dz).empty();
  }
  /// Whether no wall lies on the straight line to the neighbor from where the observer began the step.
  template <class Agent>
  bool has_line_of_sight(const Neighbor<Agent>& other) const {
    return other && is_path_open(start_, other.dx(), other.dy(), other.dz());
  }
  /// A random one of the agents that a search finds.
  template <class Agent, class Area, class Filter>
  Neighbor<Agent> one_of(RandomKey key, const detail::Neighbors<Agent, Area, Filter>& agents,
                         int32 index = 0) const {
    const int32 count = agents.count();
    if (count == 0) return {};
    int32 skipped = pick(key, count, index);
    for (const Neighbor<Agent>& other : agents) {
      if (skipped-- == 0) return other;
    }
    return {};
  }

  /// The value that a Measure had when the step began. It is a double so that counts are exact.
  double measure(const Measure& quantity) const {
    return require(!is_starting_, detail::Violation::not_in_start, detail::Call::measure) ? *quantity.value_
                                                                                          : 0;
  }

  // Random numbers. Each is a function of the seed, the population, the agent, the step, the key and the
  // index: asking twice gives the same number, and draws in a loop need an index.

  /// From `low` up to, but never, `high`.
  float uniform(RandomKey key, float low = 0, float high = 1, int32 index = 0) const {
    return detail::uniform_from(draw(key, index), low, high);
  }
  bool chance(RandomKey key, float probability, int32 index = 0) const {
    if (!variant_.is_lane) return detail::chance_from(draw(key, index), probability);
    const bool is_hit = detail::unit_float(bits(key, index)) < probability;
    leave_lane(uint32{is_hit} & uint32{probability < detail::min_plain_chance});
    return is_hit;
  }
  /// One of 0, 1, ..., count − 1.
  int32 pick(RandomKey key, int32 count, int32 index = 0) const {
    return static_cast<int32>(detail::pick_from(draw(key, index), max(count, 0)));
  }
  float normal(RandomKey key, float mean = 0, float deviation = 1, int32 index = 0) const {
    return detail::normal_from(draw(key, index), mean, deviation);
  }

 protected:
  /// An agent is in a slot of `columns`. A cell has none.
  Observer(const detail::KernelParams& params, int64 tick, float x, float y,
           const detail::AgentColumns* columns = nullptr, uint32 slot = 0)
      : params_{params}, tick_{tick}, columns_{columns}, slot_{slot}, x_{x}, y_{y}, start_{x, y, 0} {}

  bool is_volume() const { return variant_.is_volume; }
  void enter_volume(float z) {
    variant_.is_volume = true;
    z_ = start_.z = z;
  }
  detail::Spot here() const { return {x_, y_, true, z_}; }

  /// An agent's ID or a cell's index. The ID is loaded only here, since most steps never need it.
  uint64 subject() const {
    if (variant_.is_lane) return lane_.id;
    return columns_ ? columns_->id(slot_)
                    : static_cast<uint64>(int64{place_of(here()).y} * width() + cell().x);
  }

  /// The own cell in `params_.lattice`.
  Cell place() const { return variant_.is_tile ? place_ : place_of(here()); }
  Cell place_of(const detail::Spot& spot) const {
    const Cell cell = spot.cell();
    return is_volume() ? params_.layers.place_of({cell.x, cell.y, static_cast<int32>(spot.z)}) : cell;
  }

  void note(uint32 remark) const { remark_ = min(remark_, remark); }

  // In a SIMD lane.

  const detail::LaneLattice& lane_lattice() const { return *lane_.lattice; }
  /// Discards what the agent does in its lane, if `is_so`. It will then run again by itself.
  void leave_lane(uint32 is_so = 1) const { remark_ &= is_so - 1; }

  /// Returns `is_right`, and records the violation if it is false.
  bool require(bool is_right, detail::Violation violation, uint32 which = 0) const {
    if (variant_.is_lane)
      leave_lane(!is_right);
    else if (!is_right) [[unlikely]]
      note(detail::Fault::code_of(violation, which));
    return is_right;
  }
  bool require(bool is_right, detail::Violation violation, detail::Call call) const {
    return require(is_right, violation, static_cast<uint32>(call));
  }
  bool require_finite(float value, detail::Call call) const {
    return require(detail::is_finite(value), detail::Violation::call_not_finite, call);
  }
  bool require_finite(float value, detail::Violation violation, uint32 which = 0) const {
    return require(detail::is_finite(value), violation, which);
  }

  /// Makes `is_at_fault` true unless the value is finite, in one instruction.
  void expect_finite(float value) const { furthest_ = fma(value, 0, furthest_); }

  /// Whether the rule has recorded a worse (lower) remark than this one, or has looked past its reach.
  bool has_worse_than(uint32 remark) const { return remark_ < remark || !(furthest_ <= params_.reach); }
  bool is_at_fault() const { return has_worse_than(detail::Fault::code_limit); }
  void report_fault() const {
    require_finite(furthest_, detail::Call::look);
    require(furthest_ <= params_.reach, detail::Violation::past_reach);
    params_.tick.report({params_.rule, subject(), remark_});
  }

  /// How far an offset leads from where the step began, along the axis on which it leads furthest.
  float furthest_after(float dx, float dy, float dz) const {
    const float in_layer = detail::larger_size(moved_x_ + dx, moved_y_ + dy);
    return is_volume() ? detail::larger_size(in_layer, moved_z_ + dz) : in_layer;
  }
  /// The largest size among an offset's parts, or a NaN.
  float size_of(float dx, float dy, float dz) const {
    return is_volume() ? detail::larger_size(detail::larger_size(dx, dy), dz) : detail::larger_size(dx, dy);
  }

  /// The point at an offset. Past the reach it does not exist, and the violation is reported at the end.
  detail::Spot look(float dx, float dy, float dz) const {
    const float far = furthest_after(dx, dy, dz);
    furthest_ = detail::larger_size(furthest_, far);
    if (variant_.is_lane) return lane_lattice().spot_at(x_ + dx, y_ + dy, far <= params_.reach);
    detail::Spot spot = is_volume() ? detail::spot_at(params_, x_ + dx, y_ + dy, z_ + dz)
                                    : detail::spot_at(params_, x_ + dx, y_ + dy);
    return {spot.x, spot.y, far <= params_.reach && (variant_.is_torus || spot.exists), spot.z};
  }

  bool is_open(const detail::Spot& spot) const {
    if (variant_.is_lane) return lane_lattice().is_open(spot);
    return spot.exists && !params_.lattice.is_wall(place_of(spot));
  }
  bool is_path_open(detail::Vector<float> from, float dx, float dy, float dz) const {
    if (!params_.lattice.passages) return true;
    return is_volume() ? detail::is_path_open(params_, {from.x, from.y, from.z}, {dx, dy, dz})
                       : detail::is_path_open(params_, from.x, from.y, dx, dy);
  }

  /// As in Lattice, but in fewer instructions, since a world with rules is at most 2^20 cells a side.
  uint32 row_in_memory(int32 y) const {
    const auto below_first = static_cast<uint32>(y - params_.lattice.first_row);
    return variant_.is_block ? y : min(below_first, below_first + params_.lattice.height);
  }
  int64 offset_of(Cell cell) const {
    if (variant_.is_tile) return cell.y * static_cast<int32>(params_.pitch) + cell.x;
    if (variant_.is_lane) return lane_lattice().offset(cell.x, cell.y);
    const uint32 row = row_in_memory(cell.y);
    const auto x = static_cast<uint32>(cell.x);
    return static_cast<int64>(has_short_indices() ? row * params_.pitch + x
                                                  : uint64{row} * params_.pitch + x);
  }
  uint64 tally_word_of(Cell cell) const {
    const uint32 row = row_in_memory(cell.y);
    return has_short_indices() ? detail::tally_word<uint32>(params_.pitch, cell.x, row)
                               : detail::tally_word(params_.pitch, cell.x, row);
  }
  bool has_short_indices() const { return variant_.is_block || variant_.is_fast_path; }

  /// The agent's index in the cell list of its own population.
  uint32 entry() const { return entries_ ? entries_[slot_] : slot_; }

  /// The k of the open neighbor that has the largest `sign` × value, if that beats the present cell's own,
  /// and else −1.
  int32 better_neighbor(const ConstFieldRef& field, float sign, RandomKey ties) const {
    if (!reaches_around(1)) return -1;
    const detail::FieldView view = view_of(field);
    const uint32 draw = bits(ties, 0);
    if (variant_.is_lane) {
      auto [k, top] = lane_lattice().steepest(field, place(), sign, draw);
      return top > sign * sense(field) ? k : -1;
    }
    const detail::Steepest best = is_volume() ? detail::steepest(volume_of(field), place(), sign, draw)
                                              : detail::steepest(view, place(), sign, draw);
    return sign * view[best.cell] > sign * sense(field) ? best.k : -1;
  }

  const detail::KernelParams& params_;
  int64 tick_;
  const detail::AgentColumns* columns_;
  uint32 slot_;
  float x_;
  float y_;
  float z_ = 0;
  detail::Vector<float> start_;  ///< the position at which the step began
  const uint32* entries_ = nullptr;
  mutable detail::SpareQueues spare_queues_{};
  bool is_starting_ = false;  ///< the rule's `start` is running
  float moved_x_ = -0.0F;     // adding −0 changes no value, so the compiler can drop the addition
  float moved_y_ = -0.0F;
  float moved_z_ = -0.0F;
  detail::KernelVariant variant_;
  Cell place_{};  ///< in a tile
  detail::Lane lane_{};
  mutable uint32 remark_ = detail::remark::none;

 private:
  friend class detail::python::Check;
  template <class, detail::Phase, bool>
  friend class detail::AgentLanes;

  float way_x(float x) const { return detail::shorter_way(params_.across, params_.per_width, x_, x); }
  float way_y(float y) const { return detail::shorter_way(params_.down, params_.per_height, y_, y); }

  /// The place in the tile at an offset. The tile has walls beyond closed edges. Past the reach the pass is
  /// discarded, so any place will do.
  Cell look_in_tile(float dx, float dy) const {
    if (!require(abs(dx) <= params_.reach && abs(dy) <= params_.reach, detail::Violation::past_reach))
      return place_;
    return {place_.x + detail::cells_from_center(params_.across, x_, dx),
            place_.y + detail::cells_from_center(params_.down, y_, dy)};
  }

  /// `furthest` is how far the search looks from where the step began.
  bool may_search(float radius, float furthest) const {
    using enum detail::Violation;
    return require(!is_starting_, not_in_start, detail::Call::search) &&
           require_finite(radius, detail::Call::search) &&
           require(furthest <= params_.reach, past_reach, detail::Call::search);
  }

  template <class Agent, class Area>
  detail::Neighbors<Agent, Area> search(const detail::SeenPopulation& population, Area area) const {
    const uint32 skipped = population.is_own_ && !is_starting_ ? entry() : detail::Scan<Area>::no_entry;
    const detail::WorldAxes axes{{params_.across, params_.per_width},
                                 {params_.down, params_.per_height},
                                 {params_.inward, params_.per_depth},
                                 is_volume()};
    const detail::Scan<Area> scan{population.list_, axes, area, skipped};
    return {scan, {population.capture_bids_, population.inboxes_, start_, &spare_queues_}};
  }
  template <class Agent>
  auto search_cells(const detail::SeenPopulation& population, const detail::Spot& center,
                    float radius) const {
    const detail::CellWindow window{{floor(center.x), floor(center.y), floor(center.z)}, radius};
    return search<Agent>(population, window);
  }

  bool reaches_around(int32 radius) const {
    const float furthest = max(max(abs(moved_x_), abs(moved_y_)), abs(moved_z_)) + static_cast<float>(radius);
    return require(furthest <= params_.reach, detail::Violation::past_reach) && radius >= 0;
  }

  detail::FieldView view_of(const ConstFieldRef& field) const {
    detail::FieldView view{field.values_, params_.lattice, {}};
    view.lattice.neighbors = field.neighbors_ == 4 ? 4 : 8;  // lets the code for other tables fall away
    return view;
  }

  detail::VolumeView volume_of(const ConstFieldRef& field, bool stays_in_layer = false) const {
    return {field.values_, {params_.lattice, params_.layers}, stays_in_layer};
  }

  float steepest(const ConstFieldRef& field, float sign, uint32 ties) const {
    if (!reaches_around(1)) return no_heading;
    if (variant_.is_lane) {
      const int32 k = lane_lattice().steepest(field, place(), sign, ties).k;
      return k < 0 ? no_heading : static_cast<float>(45 * k);
    }
    const detail::FieldView view = view_of(field);
    return (is_volume() ? detail::steepest(volume_of(field, true), place(), sign, ties)
                        : detail::steepest(view, place(), sign, ties))
        .heading(view.lattice);
  }

  uint64 draw(RandomKey key, int32 index) const {
    const uint64 stream = detail::derive(params_.random_key, tick_) ^ key.hash;
    const uint64 number = detail::derive(stream + static_cast<uint64>(index) * 0xD1342543DE82EF95, subject());
#ifdef STIGMO_CHECKED
    detail::check_hooks.on_draw(number, key.text_);
#endif
    return number;
  }
  uint32 bits(RandomKey key, int32 index) const { return detail::upper_half(draw(key, index)); }

  mutable float furthest_ = 0;  ///< the furthest that the rule has looked; NaN after a non-finite value
};

}  // namespace stigmo
