#include "pending.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

namespace stigmo::python {
namespace {

/// An eventfd through which finished work wakes an event loop. A continuation must not take the GIL, since a
/// registry that stops may hold the GIL while it waits for continuations.
class Wakeup {
 public:
  Wakeup() {
    if (file_->descriptor >= 0) return;
    PyErr_SetFromErrno(PyExc_OSError);
    throw nb::python_error{};
  }

  int descriptor() const { return file_->descriptor; }

  void watch(const std::shared_ptr<detail::Completion>& work) const {
    const auto signal = [file = file_] { eventfd_write(file->descriptor, 1); };
    if (!detail::continue_later(work, signal)) signal();
  }

  void clear() const {
    eventfd_t signals = 0;
    eventfd_read(file_->descriptor, &signals);
  }

 private:
  /// Continuations share it, so that none writes to a descriptor that has been closed and reused.
  struct File {
    ~File() {
      if (descriptor >= 0) close(descriptor);
    }
    int descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  };

  std::shared_ptr<File> file_ = std::make_shared<File>();
};

}  // namespace

nb::object Pending::result() {
  wait_until([&](auto limit) { return end_->wait(limit); });
  session_->end_finished_loans();
  if (!result_.is_valid()) result_ = convert_();
  return result_;
}

nb::object future_of(Pending pending) {
  return nb::module_::import_("stigmo.futures").attr("Future")(std::move(pending));
}

void bind_pending(nb::module_& module) {
  nb::class_<Pending>(module, "Pending", "For the package's own use.")
      .def_prop_ro("ready", [](const Pending& self) { return self.end()->is_done(); })
      .def("result", [](Pending& self) { return Typed<"typing.Any">{self.result()}; });
  nb::class_<Wakeup>(module, "Wakeup", "For the package's own use.")
      .def(nb::init<>())
      .def("fileno", &Wakeup::descriptor)
      .def(
          "watch", [](const Wakeup& self, const Pending& work) { self.watch(work.end()); }, "work"_a)
      .def(
          "watch", [](const Wakeup& self, const Run& work) { self.watch(completion_of(work)); }, "work"_a)
      .def("clear", &Wakeup::clear);
}

}  // namespace stigmo::python
