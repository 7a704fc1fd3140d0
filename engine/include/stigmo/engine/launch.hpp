#pragma once

#include <stigmo/engine/detail/arguments.hpp>
#include <stigmo/engine/engine.hpp>

namespace stigmo {

/// Queues a kernel for every index in `extent`, in no particular order. Each Span that it takes is given as a
/// View or Buffer of this engine, which stays alive until the kernel has finished.
///
///   stigmo::launch(engine, scale_kernel, values.extent(), 2.0f, values);
template <class Index, class... Parameter>
Future<void> launch(Engine& engine, const Kernel<void(Index, Parameter...)>& kernel, Extent extent,
                    const typename detail::BindingFor<Parameter>::Given&... arguments) {
  using Call = detail::KernelCall<void(Index, Parameter...)>;
  static_assert(sizeof(Call) <= 4096,
                "a kernel's parameters take at most 4 KiB: pass large ones in a buffer");
  detail::check_extent(extent, Call::rank, int64{1} << 38, kernel.program.name);
  detail::Executor& executor = executor_of(engine);
  detail::TaskPlan plan;
  plan.uses_anything = (std::is_pointer_v<Parameter> || ...);
  auto work = [&kernel, extent, ... bound = detail::BindingFor<Parameter>{arguments, executor, plan.uses}](
                  detail::Device& device) { device.launch(kernel, extent, bound.resolve()...); };
  return executor.submit(std::move(plan), std::move(work));
}

}  // namespace stigmo
