#pragma once

#include <stigmo/engine/view.hpp>
#include <tuple>

namespace stigmo::detail {

/// A view among a launch's arguments, checked and locked.
struct BoundView {
  /// Throws unless the view is alive and on `executor`'s device. Adds it to `uses`.
  BoundView(const RawView& bound, const Executor& executor, bool is_written, std::vector<Use>& uses)
      : raw{bound}, storage{bound.lock_on(executor)} {
    uses.push_back({storage, is_written});
  }

  /// Inside the task.
  void* data() const { return storage->data + raw.offset; }

  RawView raw;
  std::shared_ptr<Storage> storage;
};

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
      : view{raw_view_of(given), executor, !std::is_const_v<T>, uses} {}
  Span<T, rank> resolve() const {
    constexpr int64 size = sizeof(T);
    return {static_cast<T*>(view.data()), view.raw.extent, view.raw.row_pitch / size,
            view.raw.slice_pitch / size};
  }

  BoundView view;
};

/// Inside a task: returns `work(stream, spans...)`, and lets the owners of what it wrote restore their rules.
template <class Work, class... T, int... rank>
auto call_with_spans(Work& work, Device& device, CudaStream stream,
                     const std::tuple<Binding<Span<T, rank>>...>& bindings) {
  const auto call = [&](const auto&... bound) { return work(stream, bound.resolve()...); };
  const auto notify_owners = [&](const auto&... bound) {
    ((std::is_const_v<T> ? void() : bound.view.storage->after_users_write(device)), ...);
  };
  if constexpr (std::is_void_v<std::invoke_result_t<Work&, CudaStream, Span<T, rank>...>>) {
    std::apply(call, bindings);
    std::apply(notify_owners, bindings);
  } else {
    auto result = std::apply(call, bindings);
    std::apply(notify_owners, bindings);
    return result;
  }
}

template <class Parameter>
using BindingFor = Binding<typename Stored<Parameter>::Type>;

}  // namespace stigmo::detail
