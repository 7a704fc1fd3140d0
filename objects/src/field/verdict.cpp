#include "field/verdict.hpp"

#include <fmt/format.h>

#include <stigmo/kernels/detail/field/verdict_kernels.hpp>

#include "field/arguments.hpp"
#include "field/concluded_task.hpp"

namespace stigmo::detail {

Future<void> submit_with_verdict(const Field& field, TaskPlan plan, const PositionOperand& positions,
                                 const Operand& values, std::function<const Verdict*(Device&)> work) {
  const auto staged = std::make_shared<Staging>(field.executor(), sizeof(VerdictReport),
                                                "checking positions in " + field.name());
  auto* const report = reinterpret_cast<VerdictReport*>(staged->data);
  const auto issue = [=, work = std::move(work)](Device& device) {
    const Verdict* verdict = work(device);
    device.launch(report_verdict_kernel, {1}, verdict, positions.list(), values.as<float>(), report);
  };
  // The task's plan keeps the field alive.
  const auto finish = [&field, staged, report, count = positions.count()] {
    const auto held = staged->hold();
    if (report->verdict.is_clean()) return;
    try {
      if (report->verdict.entries_to_end == 0)
        throw InputError{describe_overflows(report->verdict.overflows)};
      const int64 index = count - report->verdict.entries_to_end;
      check_entry(field.shape(), {report->position.x, report->position.y}, report->value, index);
      throw InputError{
          fmt::format("position {} or its value was wrong, and changed while it was in use", index)};
    } catch (const InputError& error) {
      throw InputError{fmt::format("{}: {}", field.name(), error.what())};
    }
  };
  return submit_concluded(field.executor(), std::move(plan), issue, finish);
}

std::string describe_overflows(uint32 cells) {
  return fmt::format("a deposit overflowed: {} of the cells would pass {}", cells, value_limit);
}

}  // namespace stigmo::detail
