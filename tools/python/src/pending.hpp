// Queued work, which a call either waits for or hands to Python as a stigmo.Future.
#pragma once

#include "session.hpp"

namespace stigmo::python {

/// The native half of a stigmo.Future. The GIL guards this class.
class Pending {
 public:
  /// `convert(future)` makes the Python result of the future, once that is ready.
  template <class T, class Convert>
  Pending(SharedSession session, const Future<T>& future, const Convert& convert)
      : session_{std::move(session)},
        end_{completion_of(future)},
        convert_{[future, convert]() -> nb::object { return nb::cast(convert(future)); }} {}

  const std::shared_ptr<detail::Completion>& end() const { return end_; }
  /// Waits, and then returns the result or throws the error. Ctrl-C ends the wait.
  nb::object result();

 private:
  SharedSession session_;
  std::shared_ptr<detail::Completion> end_;
  std::function<nb::object()> convert_;
  nb::object result_;
};

/// Calls `submit`, which queues work for `target`. The result is `convert(value)`.
template <class Submit, class Convert>
Pending queued(const SharedSession& session, const Target& target, const Submit& submit,
               const Convert& convert) {
  return {session, queue_on(target, submit), [convert](const auto& future) { return convert(future.get()); }};
}

/// An object as its `nowait` property gives it.
template <class Object>
struct Nowait : Object {};

/// A Python object that the stubs show as a `T`, or as a future of one.
template <class T, bool is_future>
class Shown : public nb::object {
 public:
  static constexpr auto Name =  // NOLINT(*-identifier-naming)
      nb::detail::const_name<is_future>(nb::detail::const_name("stigmo.futures.Future[") +
                                            nb::detail::make_caster<T>::Name + nb::detail::const_name("]"),
                                        nb::detail::make_caster<T>::Name);
  static bool check_(nb::handle /*any*/) { return true; }  // NOLINT(*-identifier-naming)
  using object::object;
  Shown(nb::object any) : object{std::move(any)} {}
};

nb::object future_of(Pending pending);

/// What a call on `self` returns: the result, or on a `nowait` object a future of it.
template <class T, class Object>
Shown<T, false> deliver(const Object& /*self*/, Pending pending) {
  return pending.result();
}
template <class T, class Object>
Shown<T, true> deliver(const Nowait<Object>& /*self*/, Pending pending) {
  return future_of(std::move(pending));
}

/// The `summary` of a grid, a world or a population.
template <class Self>
auto summary_of(const Self& self, const SharedSession& session, const Target& target) {
  const auto convert = [](const auto& summary) { return to_python(summary); };
  return deliver<decltype(convert(self.summary().get()))>(
      self, queued(session, target, [&] { return self.summary(); }, convert));
}

/// Adds the property `nowait` to `type`, and returns the class of its value.
template <class Object>
nb::class_<Nowait<Object>> bind_nowait(nb::module_& module, nb::class_<Object>& type, const char* name) {
  nb::class_<Nowait<Object>> nowait{module, name, "Calls that queue their work, and return a Future."};
  type.def_prop_ro(
      "nowait", [](const Object& self) { return Nowait<Object>{self}; },
      "Has the calls that wait, in a form that returns a Future to `await`.");
  return nowait;
}

}  // namespace stigmo::python
