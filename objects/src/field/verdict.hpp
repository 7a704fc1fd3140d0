// Calls whose arguments only the device can check.
#pragma once

#include "field/operands.hpp"

namespace stigmo::detail {

/// Queues `work(device)`. It returns the place on the device where its kernels note what is wrong with
/// `positions` and `values`, and the future throws that as an InputError. `values` may be absent.
Future<void> submit_with_verdict(const Field& field, TaskPlan plan, const PositionOperand& positions,
                                 const Operand& values, std::function<const Verdict*(Device&)> work);

std::string describe_overflows(uint32 cells);

}  // namespace stigmo::detail
