#include "session.hpp"

namespace stigmo::python {
namespace {

void raise_as(const char* type, const Error& error) {
  // A message may quote a file that is not UTF-8.
  const nb::object message = nb::bytes{error.what()}.attr("decode")("utf-8", "replace");
  PyErr_SetObject(nb::module_::import_("stigmo.errors").attr(type).ptr(), message.ptr());
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  if (PyErr_Occurred()) return;  // an interruption came first
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const StateError& error) {
    raise_as("StateError", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemory", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const RuleError& error) {
    raise_as("RuleError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // objects may well be alive at exit
  nb::register_exception_translator(translate_error);
  module.attr("VERSION") = STIGMO_VERSION;

  bind_registry(module);
  bind_pending(module);
  bind_maps(module);
  bind_grid(module);
  bind_world(module);
  bind_models(module);
  bind_live_view(module);
  bind_vectors(module);
}

}  // namespace stigmo::python
