// Secretion and uptake. The work follows the number of agents, not of cells.
//
// The first agent to reach a cell hosts it. The others there add their rates to their host's sums, exactly,
// and the host then updates the cell. So which agent is the host changes no bit.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/exact_sum.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

struct GuestSums {
  ExactSum rates;
  ExactSum supplies;  ///< of rate × target
};

/// One field's scratch space, all of which is zero between steps. The slots of all its exchangers are
/// numbered in a row.
struct Exchanging {
  Tick tick;
  Lattice lattice;
  uint32* hosts;      ///< by cell: its host's number + 1
  uint8* has_guests;  ///< by number
  GuestSums* sums;    ///< by number
  float* values;
  double dt;
};

/// The agents of one store, with one of their ExchangeRefs.
struct Exchangers {
  AgentColumns agents;
  const PopulationCounts* counts;
  int32 column;
  uint32 first_number;

  /// Calls `body(number, cell, rate, supply)` for each agent that has a rate.
  template <class Body>
  void for_each(Thread thread, const Exchanging& field, const Body& body) const {
    if (field.tick.is_halted()) return;
    thread.for_each(counts->slots, [&](int64 item) {
      const auto slot = static_cast<uint32>(item);
      if (agents.is_vacant(slot) || float_of(agents.at(column, slot)) == 0) return;
      body(first_number + slot, field.lattice.offset(agents.cell(slot)), float_of(agents.at(column, slot)),
           float_of(agents.at(column + 1, slot)));
    });
  }
};

inline void gather_rates(int64 thread, int64 threads, const Exchanging& field, const Exchangers& exchangers) {
  exchangers.for_each({thread, threads}, field, [&](uint32 number, int64 cell, float rate, float supply) {
    const uint32 host = claim_if_free(field.hosts[cell], number + 1);
    if (host == 0) return;
    store_racing(field.has_guests[host - 1], uint8{1});
    field.sums[host - 1].rates.add_atomically(ExactSum::term_of(rate));
    if (supply != 0) field.sums[host - 1].supplies.add_atomically(ExactSum::term_of(supply));
  });
}
STIGMO_KERNEL(gather_rates);

/// Adds a host's own term to its guests' sum, and clears that.
inline double total_with(float own, ExactSum& guests) {
  ExactSum sum = guests;
  guests = {};
  sum.add(own);
  return sum.rounded();
}

inline void exchange_with_cells(int64 thread, int64 threads, const Exchanging& field,
                                const Exchangers& exchangers) {
  exchangers.for_each({thread, threads}, field, [&](uint32 number, int64 cell, float rate, float supply) {
    // A guest may read this while its host clears it, and finds no number of its own either way.
    if (load_racing(field.hosts[cell]) != number + 1) return;
    store_racing(field.hosts[cell], 0U);
    double rates = rate;
    double supplies = supply;
    if (field.has_guests[number] != 0) {
      field.has_guests[number] = 0;
      rates = total_with(rate, field.sums[number].rates);
      supplies = total_with(supply, field.sums[number].supplies);
    }
    field.values[cell] = Scalar::flush(
        static_cast<float>((field.values[cell] + field.dt * supplies) / (1 + field.dt * rates)));
  });
}
STIGMO_KERNEL(exchange_with_cells);

}  // namespace stigmo::detail
