#pragma once

#include <stigmo/kernels/cell_self.hpp>
#include <stigmo/kernels/detail/rules/litters.hpp>
#include <stigmo/kernels/detail/stages/deposits.hpp>

namespace stigmo {

/// An agent, as its rule sees it.
class Self : public Observer {
 public:
  uint64 id() const { return subject(); }

  /// False, with the agent where it was, if the path meets a wall or a closed edge.
  bool move(float heading, float distance) {
    const auto [dx, dy] = detail::vector_toward(heading, distance);
    return move_by(dx, dy);
  }
  bool move_by(float dx, float dy, float dz = 0) {
    if (!is_in_step(detail::Call::move)) return false;
    detail::Vector<float> by{dx, dy, is_volume() ? dz : -0.0F};
    if (agents().has_fine_positions) {
      by.x += detail::float_of(columns_->remainder(Columns::x, slot_));
      by.y += detail::float_of(columns_->remainder(Columns::y, slot_));
      if (is_volume()) by.z += detail::float_of(columns_->z_remainder(slot_));
    }
    detail::Spot end = look(by.x, by.y, by.z);
    if (!end.exists) {
      require_finite(size_of(by.x, by.y, by.z), detail::Violation::move_not_finite);
      return false;
    }
    if (!may_go(by.x, by.y, by.z)) return false;
    if (variant_.is_lane && !variant_.is_fast_path) {
      auto [blocked, is_guess] = lane_lattice().path(x_, y_, by.x, by.y, end.cell());
      leave_lane(is_guess);
      if (blocked != 0) return false;
    } else if (!variant_.is_lane && !is_path_open({x_, y_, z_}, by.x, by.y, by.z)) {
      return false;
    }
    note(detail::remark::of_move(size_of(by.x, by.y, by.z)));
    if (agents().has_fine_positions) {
      keep_remainders(by, end);
    } else if (++moves_ > max_untracked_moves && !track_drift(by, end)) {
      return false;
    }
    x_ = end.x;
    y_ = end.y;
    z_ = end.z;
    moved_x_ += by.x;
    moved_y_ += by.y;
    if (is_volume()) moved_z_ += by.z;
    return true;
  }

  /// Moves one cell, to the open neighbor with the largest or smallest value, if that beats the present
  /// cell's. So the agent stays on a peak or in a pit, and then this returns false. Ties are random.
  bool climb(const ConstFieldRef& field, RandomKey ties) {
    return move_to_neighbor(better_neighbor(field, 1, ties));
  }
  bool descend(const ConstFieldRef& field, RandomKey ties) {
    return move_to_neighbor(better_neighbor(field, -1, ties));
  }

  /// Once all agents have acted, moves to the center of a random open cell that no other agent stands in.
  void jump() {
    if (is_in_step(detail::Call::jump) && is_declared(traits_.may_jump, detail::Call::jump))
      is_jumping_ = true;
  }

  /// Adds to the agent's cell once all have acted. The amount is rounded to a multiple of 2^-24.
  void deposit(const FieldRef& field, float amount) {
    deposited_ += abs(amount);
    if (variant_.is_lane) {
      leave_lane(!(deposited_ <= agents().deposit_limit));
      leave_lane(uint32{is_small(amount)} & uint32{amount != 0});
      request(field, amount);
    } else if (deposited_ <= agents().deposit_limit) [[likely]] {
      add_deposit(field, place(), amount);
    } else if (require_finite(amount, detail::Violation::deposit_not_finite, field.place_)) {
      require(false, detail::Violation::deposit_overflow);
    }
  }

  // Exchange with the agent's cell, at rates for a unit of time. The calls of one step add up, and stay in
  // force until the rule next acts. A child exchanges nothing until then.

  /// Moves the cell's value toward `target`.
  void secrete(const ExchangeRef& field, float rate, float target) {
    const float rates = detail::float_of(columns_->at(field.column_, slot_)) + rate;
    const float supply = fma(rate, target, detail::float_of(columns_->at(field.column_ + 1, slot_)));
    if (!require(rate >= 0 && abs(target) <= detail::value_limit &&
                     detail::is_finite(detail::larger_size(rates, supply)),
                 detail::Violation::call_not_finite, detail::Call::exchange))
      return;
    columns_->at(field.column_, slot_) = detail::bits_of(rates);
    columns_->at(field.column_ + 1, slot_) = detail::bits_of(supply);
  }
  void take_up(const ExchangeRef& field, float rate) { secrete(field, rate, 0); }

  void count(Counter counter, int64 by = 1) { own_counters_.add(counter.index_, by, traits_.counters); }

  /// The agent is gone when this function of its rule returns.
  void die() {
    if (variant_.is_lane) leave_lane();
    is_dead_ = is_in_step(detail::Call::die);
  }

  // A child has a new ID, and acts from the next step on. It is of the rule's own population, unless an
  // OffspringRef names another.

  /// The child has the agent's present position.
  template <class Agent>
  void give_birth(const Agent& child) {
    if (may_have(child)) add_child(own_offspring(), child, traits_.float_words, here());
  }
  template <class Agent>
  void give_birth(const OffspringRef<Agent>& population, const Agent& child) {
    if (is_in_step(detail::Call::birth))
      add_child(population, child, detail::float_words_of<Agent>(), here());
  }
  /// The child lies at an offset. False, with no child, if that is in a wall or beyond a closed edge.
  template <class Agent>
  bool give_birth_at(const Agent& child, float dx, float dy, float dz = 0) {
    return may_have(child) && add_child_at(own_offspring(), child, traits_.float_words, dx, dy, dz);
  }
  template <class Agent>
  bool give_birth_at(const OffspringRef<Agent>& population, const Agent& child, float dx, float dy,
                     float dz = 0) {
    return is_in_step(detail::Call::birth) &&
           add_child_at(population, child, detail::float_words_of<Agent>(), dx, dy, dz);
  }

  // Contests. An agent asks in `step`, at most once for a cell, once for a neighbor and once of each stock.
  // It learns the outcome in `settle`.

  /// Asks for up to `amount` from the agent's cell.
  void take(const StockRef& stock, float amount) {
    if (variant_.is_lane) {
      leave_lane(is_settling() || !detail::is_finite(amount));
      request(stock, amount);
    } else if (require_finite(amount, detail::Violation::take_not_finite, stock.place_) &&
               may_ask(!stock.queues_.takes[slot_].is_from(tick_), detail::Call::take)) {
      add_take(stock, place(), amount);
    }
  }
  float taken(const StockRef& stock) const {
    if (traits_.phase != detail::Phase::settle) return 0;
    if (variant_.is_lane) return lane_.requests[stock.place_].amount;
    const detail::Take& take = stock.queues_.takes[slot_];
    return take.is_from(tick_) ? take.amount : 0;
  }

  /// Asks for a cell. One agent gets it, if that agent stood in it when the step began or none did.
  void claim(float heading, float distance) {
    const auto [dx, dy] = detail::vector_toward(heading, distance);
    claim_at(dx, dy);
  }
  void claim_at(float dx, float dy, float dz = 0) {
    if (variant_.is_lane) return claim_in_lane(dx, dy);
    if (!is_declared(traits_.may_claim && agents().may_claim(), detail::Call::claim)) return;
    if (!may_ask(!has_claimed_, detail::Call::claim)) return;
    has_claimed_ = true;
    detail::Spot spot = look(dx, dy, dz);
    if (!is_open(spot)) {
      require_finite(size_of(dx, dy, dz), detail::Violation::claim_not_finite);
      return;
    }
    if (may_go(dx, dy, dz)) bid_for(place_of(spot));
  }
  bool won_claim() const {
    return traits_.phase == detail::Phase::settle && traits_.may_claim && has_bid_ != 0 &&
           (variant_.is_lane || agents().bids.highest[claimed_] == bid());
  }

  /// Tries to capture a neighbor. Of all who try, the first in contest order wins. The rules decide what
  /// follows. Capturing nobody does nothing.
  template <class Agent>
  void capture(const Neighbor<Agent>& other) {
    const detail::Sighting& seen = other.seen_;
    if (!other || !is_declared(seen.capture_bids != nullptr, detail::Call::capture)) return;
    if (!may_ask(target_bid_ == nullptr, detail::Call::capture)) return;
    target_bid_ = &seen.capture_bids[seen.entry];
    atomic_max(seen.capture_bids[seen.entry], capture_bid());
  }
  bool won_capture() const { return is_settling() && target_bid_ && *target_bid_ == capture_bid(); }
  bool was_captured() const {
    const uint64* const bids = agents().encounters.capture_bids;
    return is_settling() && bids && bids[entry()] != 0;
  }

  /// In `step`, adds to what a neighbor receives. The amount is rounded and limited as a deposit is.
  template <class Agent>
  void send(const Neighbor<Agent>& other, float amount) {
    const detail::Sighting& seen = other.seen_;
    if (!other || !is_declared(seen.inboxes != nullptr, detail::Call::send)) return;
    if (!may_ask(true, detail::Call::send) || !require_finite(amount, detail::Call::send)) return;
    deposited_ += abs(amount);
    if (!require(deposited_ <= agents().deposit_limit, detail::Violation::deposit_overflow)) return;
    if (abs(amount) < agents().min_unchecked_deposit && detail::is_imprecise_when_rounded(amount))
      note(detail::remark::imprecise_deposit);
    atomic_add(seen.inboxes[seen.entry], detail::to_units(amount));
  }
  /// In `settle`, the exact sum of what others have sent in this step, rounded once.
  float received() const {
    const int64* const inboxes = agents().encounters.inboxes;
    return is_settling() && inboxes ? detail::from_units(inboxes[entry()]) : 0;
  }

 private:
  template <class, detail::Phase>
  friend struct detail::AgentRunner;
  template <class, detail::Phase, bool>
  friend class detail::AgentLanes;
  using Columns = detail::AgentColumns;

  // The reach is tested against the sum of the offsets that the rule gave, but each move is rounded, so the
  // agent may really be further away. Strips allow for one cell of such drift in a step. These limits keep
  // it below that: two untracked moves drift by at most 1/8, a larger drift counts as moved, and `step`
  // and `settle` each have their own.
  static constexpr int32 max_untracked_moves = 2;
  static constexpr float max_drift = 0.25F;

  Self(const detail::AgentKernelParams& params, detail::AgentTraits traits, int64 tick, uint32 slot, float x,
       float y, detail::ThreadCounters& own_counters)
      : Observer{params, tick, x, y, &params.agents, slot},
        traits_{traits},
        own_counters_{own_counters},
        first_cell_{cell()} {
    entries_ = params.encounters.entries;
    is_starting_ = traits.phase == detail::Phase::start;
  }

  void enter_volume(float z) {
    Observer::enter_volume(z);
    first_cell_ = place();
  }

  const detail::AgentKernelParams& agents() const {
    return static_cast<const detail::AgentKernelParams&>(params_);
  }
  uint64 priority() const { return detail::priority_of(agents().seed, tick_, params_.rule, subject()); }

  uint64 bid() const { return detail::Bids::bid_of(params_.tick, priority()); }

  detail::Pooling pooling() const {
    using enum detail::Pooling;
    return variant_.is_block                                    ? none
           : variant_.is_fast_path && traits_.accumulators == 1 ? by_word
                                                                : by_address;
  }

  uint64 capture_bid() const { return priority() + 1; }
  bool is_settling() const { return traits_.phase == detail::Phase::settle; }

  bool is_in_step(detail::Call call) const {
    return require(!is_starting_, detail::Violation::not_in_start, call);
  }
  bool is_declared(bool is_so, detail::Call call) const {
    return require(is_so, detail::Violation::undeclared, call);
  }
  bool may_ask(bool is_first, detail::Call call) const {
    return require(traits_.phase == detail::Phase::step && is_first, detail::Violation::late_request, call);
  }

  /// Whether the rule's max_move allows a move, a claim or a birth at this offset.
  bool may_go(float dx, float dy, float dz) const {
    return !traits_.has_max_move || require(furthest_after(dx, dy, dz) <= agents().max_move,
                                            detail::Violation::past_reach, detail::Call::move);
  }

  bool move_to_neighbor(int32 k) {
    // From the very end of a cell, a whole step could round up into the cell after the next.
    const auto step = [](float at, int32 cells) {
      const auto by = static_cast<float>(cells);
      return floor(at + by) == floor(at) + by ? by : by / 2;
    };
    if (is_volume() && k >= detail::VolumeView::back_neighbor)
      return move_by(0, 0, step(z_, k == detail::VolumeView::front_neighbor ? -1 : 1));
    return k >= 0 && move_by(step(x_, detail::neighbor_dx(k)), step(y_, detail::neighbor_dy(k)));
  }

  // Effects on the world. An agent in a SIMD lane only requests them.

  void request(const ConstFieldRef& field, float amount) {
    detail::Request& request = lane_.requests[field.place_];
    leave_lane(request.is_made);
    request.is_made = 1;
    request.x = cell().x;
    request.y = cell().y;
    request.amount = amount;
  }

  void claim_in_lane(float dx, float dy) {
    leave_lane(uint32{is_settling() || !agents().may_claim()} | lane_.claim.is_made);
    detail::Spot spot = look(dx, dy, 0);
    may_go(dx, dy, 0);
    has_bid_ = uint32{lane_lattice().is_open(spot)};
    lane_.claim.is_made = 1;
    lane_.claim.x = spot.cell().x;
    lane_.claim.y = spot.cell().y;
  }

  bool is_small(float deposit) const { return abs(deposit) < agents().min_unchecked_deposit; }

  void add_deposit(const FieldRef& field, Cell place, float amount) {
    // A small amount never becomes the usual one, so only unusual ones need a check.
    const bool is_sample = slot_ % 4096 == 0 && !is_small(amount);
    detail::gather_deposit(field.accumulator_, tally_word_of(place), place.x, amount, is_sample, pooling(),
                           agents().updater(), [&] {
                             if (is_small(amount) && detail::is_imprecise_when_rounded(amount)) [[unlikely]]
                               note(detail::remark::imprecise_deposit);
                           });
  }

  void add_take(const StockRef& stock, Cell place, float amount) const {
    detail::Take& take = stock.queues_.takes[slot_];
    if (amount > 0 && stock.values_[offset_of(place)] > 0) {
      detail::line_up(stock.queues_, take, tick_, priority(), offset_of(place), amount, agents().updater());
    } else {
      take = {detail::Take::stamp_of(tick_, false), nullptr, 0, 0, 0, 0};
    }
  }

  void bid_for(Cell cell) {
    const detail::Bids& bids = agents().bids;
    claimed_ = static_cast<int64>(detail::tally_index(tally_word_of(cell), cell.x));
    has_bid_ = bids.occupied[claimed_] != detail::Bids::stamp_of(params_.tick) || cell == first_cell_;
    if (has_bid_ != 0) agents().updater().raise(bids.highest[claimed_], bid());
  }

  void mark_cell_for_next_step() const {
    const Cell cell = place();
    detail::store_racing(agents().bids.occupied[detail::tally_index(tally_word_of(cell), cell.x)],
                         detail::Bids::stamp_after(params_.tick));
  }

  // Births.

  template <class Agent>
  bool may_have(const Agent& /*child*/) const {
    return is_in_step(detail::Call::birth) &&
           is_declared(traits_.child_type == &detail::type_tag<Agent>, detail::Call::birth);
  }
  detail::OffspringPopulation own_offspring() const {
    detail::OffspringPopulation own;
    own.buffer_ = agents().birth_buffer;
    own.counts_ = agents().counts;
    return own;
  }

  template <class Agent>
  bool add_child_at(const detail::OffspringPopulation& population, const Agent& child, uint32 float_words,
                    float dx, float dy, float dz) {
    if (!require_finite(size_of(dx, dy, dz), detail::Call::birth)) return false;
    detail::Spot spot = look(dx, dy, dz);
    if (!is_open(spot) || !may_go(dx, dy, dz)) return false;
    add_child(population, child, float_words, spot);
    return true;
  }

  template <class Agent>
  void add_child(const detail::OffspringPopulation& population, const Agent& child, uint32 float_words,
                 const detail::Spot& spot) {
    if (variant_.is_lane) return leave_lane();
    const detail::Words<Agent> state = words_of(child);
    for_each_float(state, float_words, [&](float value, uint32 word) {
      // The message can name only a member of the parent's own rule.
      const bool is_own = population.litter_ == 0;
      require_finite(value, detail::Violation::child_not_finite, is_own ? word : detail::Fault::max_detail);
    });
    const detail::Parent parent{agents(), slot_, first_cell_.y, 2 * priority() + is_settling()};
    litters_.add(population, traits_.offspring_refs, parent, state, spot, is_volume());
  }

  template <class Agent>
  static detail::Words<Agent> words_of(const Agent& agent) {
    detail::Words<Agent> state{};
    detail::copy_bytes(state, agent, sizeof agent);
    return state;
  }

  /// Calls `visit(value, word)` for each word of the state whose bit is set in `float_words`.
  template <class Agent, class Visit>
  static void for_each_float(const detail::Words<Agent>& state, uint32 float_words, const Visit& visit) {
    for (int32 k = 0; k < state.count; ++k) {
      if ((float_words >> k & 1) != 0) visit(detail::float_of(state.words[k]), k);
    }
  }

  // What rounding does to moves and deposits.

  /// How far the float32 position really goes in a move to `end`.
  detail::Vector<float> distance_gone(detail::Vector<float> by, const detail::Spot& end) const {
    return {detail::distance_gone(x_, by.x, end.x), detail::distance_gone(y_, by.y, end.y),
            is_volume() ? detail::distance_gone(z_, by.z, end.z) : 0};
  }

  /// Stores what rounding loses of a move to `end`, and changes the move to the distance that is gone.
  void keep_remainders(detail::Vector<float>& by, const detail::Spot& end) const {
    const detail::Vector<float> gone = distance_gone(by, end);
    columns_->remainder(Columns::x, slot_) = detail::bits_of(by.x - gone.x);
    columns_->remainder(Columns::y, slot_) = detail::bits_of(by.y - gone.y);
    if (is_volume()) columns_->z_remainder(slot_) = detail::bits_of(by.z - gone.z);
    by = gone;
  }

  /// The drift is how far rounding has carried the position from the sum of the moves. Once it is large, this
  /// adds it to the move. Returns false if the move to `end` would then go past the reach.
  bool track_drift(detail::Vector<float>& by, const detail::Spot& end) {
    const detail::Vector<float> gone = distance_gone(by, end);
    const detail::Vector<float> drift{drift_.x + (gone.x - ((moved_x_ + by.x) - moved_x_)),
                                      drift_.y + (gone.y - ((moved_y_ + by.y) - moved_y_)),
                                      drift_.z + (gone.z - ((moved_z_ + by.z) - moved_z_))};
    const bool is_large = size_of(drift.x, drift.y, drift.z) > max_drift;
    if (is_large) {
      by = {by.x + drift.x, by.y + drift.y, by.z + drift.z};
      if (!require(furthest_after(by.x, by.y, by.z) <= params_.reach, detail::Violation::past_reach) ||
          !may_go(by.x, by.y, by.z))
        return false;
    }
    drift_ = is_large ? detail::Vector<float>{} : drift;
    return true;
  }

  /// Counts a move or a deposit that was too small to survive rounding. A random length or amount is tiny now
  /// and then, which does no harm. So a run warns only once this has happened in about one in a hundred of
  /// its agents' steps.
  void count_rounding() const {
    const auto kind =
        remark_ == detail::remark::imprecise_deposit ? detail::rounded_deposits : detail::rounded_moves;
    if (params_.tick.is_muted || (kind == detail::rounded_moves &&
                                  !detail::is_too_short(detail::remark::length_of(remark_),
                                                        is_volume() ? max(max(x_, y_), z_) : max(x_, y_))))
      return;
    detail::PopulationCounts& counts = *agents().counts;
    const uint64 losses = atomic_add(counts.rounded[kind], 1) + 1;
    const uint64 steps = counts.slots * static_cast<uint64>(tick_ + 1);
    if (2 * losses >= steps || 100 * losses >= steps + 800)
      detail::store_racing(params_.tick.clock->rounded[kind], static_cast<uint32>(params_.rule) + 1);
  }

  /// Saves what `settle` must know of `step`, and `resume` loads it.
  void pause() const {
    if (is_volume()) agents().progress_in_depth[slot_] = {start_.z, moved_z_, first_cell_.y};
    const detail::Pending& pending = agents().pending;
    const auto cell_high =
        has_short_indices() ? 0 : static_cast<uint32>(claimed_ >> detail::Pending::Claim::cell_bits);
    const bool has_progress =
        moved_x_ != 0 || moved_y_ != 0 || deposited_ != 0 || first_cell_.y != place().y || cell_high != 0;
    pending.claims[slot_] = {static_cast<uint32>(claimed_), has_bid_, has_progress};
    if (!has_progress) return;
    pending.progress(slot_, agents().max_slots) = {moved_x_, moved_y_, deposited_,
                                                   static_cast<uint32>(first_cell_.y), cell_high};
  }
  void resume() {
    const detail::Pending& pending = agents().pending;
    const detail::Pending::Claim claim = pending.claims[slot_];
    claimed_ = claim.cell;
    has_bid_ = claim.has_bid;
    if (claim.has_progress != 0) {
      const detail::Pending::Progress progress = pending.progress(slot_, agents().max_slots);
      moved_x_ = progress.moved_x;
      moved_y_ = progress.moved_y;
      deposited_ = progress.deposited;
      first_cell_.y = static_cast<int32>(progress.first_row);
      claimed_ |= static_cast<int64>(progress.cell_high) << detail::Pending::Claim::cell_bits;
    }
    if (!is_volume()) return;
    const detail::ProgressInDepth progress = agents().progress_in_depth[slot_];
    start_.z = progress.start_z;
    moved_z_ = progress.moved_z;
    first_cell_.y = progress.first_row;
  }

  detail::AgentTraits traits_;
  detail::ThreadCounters& own_counters_;
  Cell first_cell_;
  float deposited_ = -0.0F;
  int32 moves_ = 0;
  detail::Vector<float> drift_{};
  int64 claimed_ = 0;
  uint32 has_bid_ = 0;  ///< not a bool, for the sake of SIMD lanes
  detail::Litters litters_{};
  const uint64* target_bid_ = nullptr;
  bool is_jumping_ = false;
  bool has_claimed_ = false;
  bool is_dead_ = false;
};

}  // namespace stigmo
