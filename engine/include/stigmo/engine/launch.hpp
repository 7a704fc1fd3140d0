#pragma once

#include <stigmo/engine/detail/arguments.hpp>
#include <stigmo/engine/engine.hpp>

namespace stigmo {
namespace detail {

/// What a caller gives for a kernel's parameter, and how that becomes the parameter inside the task.
template <class Parameter>
struct Binding {
  static_assert(std::is_trivially_copyable_v<Parameter>, "a kernel's parameters are copied byte by byte");
  using Given = Parameter;

  Binding(const Given& given, const Executor& /*executor*/, std::vector<Use>& /*uses*/) : value{given} {}
  const Parameter& resolve() const { return value; }

  Parameter value;
};

template <class T, int rank>
struct Binding<Span<T, rank>> {
  using Given = View<T, rank>;

  Binding(const Given& given, const Executor& executor, std::vector<Use>& uses)
      : view{window_of(given), executor, !std::is_const_v<T>, uses} {}
  Span<T, rank> resolve() const {
    constexpr int64 size = sizeof(T);
    return {static_cast<T*>(view.data()), view.window.extent, view.window.row_pitch / size,
            view.window.slice_pitch / size};
  }

  BoundView view;
};

template <class Parameter>
using BindingFor = Binding<typename Stored<Parameter>::Type>;

}  // namespace detail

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
  auto work = [&kernel, extent, ... bound = detail::BindingFor<Parameter>{arguments, executor, plan.uses}](
                  detail::Device& device) { device.launch(kernel, extent, bound.resolve()...); };
  return executor.submit(std::move(plan), std::move(work));
}

}  // namespace stigmo
