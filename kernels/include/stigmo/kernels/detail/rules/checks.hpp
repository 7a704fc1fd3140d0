// The run-time support for the checks that are compiled into a rule that is loaded at run time. The
// compiler's -fsanitize options call these functions, which stand in for the sanitizer's own library.
#pragma once

#include <stigmo/kernels/detail/rules/rule_guard.hpp>

namespace stigmo::detail {

static CheckHooks check_hooks;

extern "C" [[gnu::visibility("default")]] void stigmo_set_check_hooks(const CheckHooks* hooks) {
  check_hooks = *hooks;
}

/// The data that the compiler passes for every check begins with the source location.
[[noreturn]] inline void fail_check(Undefined what, const void* check) {
  struct Place {
    const char* file;
    uint32 line;
  };
  const auto& place = *static_cast<const Place*>(check);
  check_hooks.on_undefined(what, place.file, place.line);
  __builtin_trap();
}

#define STIGMO_CHECK(name, what, ...)                                       \
  extern "C" void __ubsan_handle_##name##_abort(void* check, __VA_ARGS__) { \
    fail_check(Undefined::what, check);                                     \
  }
STIGMO_CHECK(divrem_overflow, division, void*, void*)
STIGMO_CHECK(out_of_bounds, bad_index, void*)
STIGMO_CHECK(float_cast_overflow, bad_cast, void*)
STIGMO_CHECK(add_overflow, overflow, void*, void*)
STIGMO_CHECK(sub_overflow, overflow, void*, void*)
STIGMO_CHECK(mul_overflow, overflow, void*, void*)
STIGMO_CHECK(negate_overflow, overflow, void*)
STIGMO_CHECK(shift_out_of_bounds, bad_shift, void*, void*)
STIGMO_CHECK(type_mismatch_v1, bad_address, void*)
#undef STIGMO_CHECK

}  // namespace stigmo::detail
