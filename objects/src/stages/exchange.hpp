#pragma once

#include <stigmo/kernels/detail/stages/exchange_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "step/rule_launch.hpp"

namespace stigmo::detail {

namespace arrays {

template <uint64 bytes>
uint64 bytes_by_exchanger(const WorldPlan& plan, Array array) {
  return max<int64>(slots_bound_to(plan, array.owner, MemberType::exchange), 1) * bytes;
}

inline constexpr ArrayKind has_guests{"exchange", ArrayKind::field, ArrayKind::scratch,
                                      bytes_by_exchanger<1>};
inline constexpr ArrayKind guest_sums{"exchange", ArrayKind::field, ArrayKind::scratch,
                                      bytes_by_exchanger<sizeof(GuestSums)>};

}  // namespace arrays

/// Lets all agents secrete into one field and take up from it; see
/// stigmo/kernels/detail/stages/exchange_kernels.hpp.
class ExchangeWithCells final : public Stage {
 public:
  explicit ExchangeWithCells(std::size_t field) : field_{field} {
    for (const Array array : {arrays::values(field), arrays::exchange_hosts(field), arrays::has_guests(field),
                              arrays::guest_sums(field)}) {
      reads(array);
      writes(array);
    }
  }

  void launch(const Step& step) const override {
    const WorldPlan& plan = step.plan;
    const Exchanging field{step.tick(),
                           plan.domain.lattice(),
                           plan.data<uint32>(arrays::exchange_hosts(field_)),
                           plan.data<uint8>(arrays::has_guests(field_)),
                           plan.data<GuestSums>(arrays::guest_sums(field_)),
                           step.field(field_).values(),
                           plan.options.dt};
    for (const auto* kernel : {&gather_rates_kernel, &exchange_with_cells_kernel}) {
      int64 earlier = 0;
      for_each_bound_to(plan, field_, MemberType::exchange, [&](std::size_t population, std::size_t binding) {
        for_own_and_ghosts(plan, population, [&](const Agents& agents) {
          const AgentStore& store = agents.store();
          launch_over(step.device, *kernel, store.capacity(), field,
                      Exchangers{store.columns(), store.counts(), agents.exchange_column(binding),
                                 static_cast<uint32>(earlier + agents.first_slot())});
        });
        earlier += plan.populations[population].all_slots();
      });
    }
  }

 private:
  std::size_t field_;
};

}  // namespace stigmo::detail
