#include "c/boundary.hpp"

#include <fmt/format.h>

#include <cstring>

namespace stigmo::c {
namespace {

thread_local std::string failure_text;
thread_local const char* failure_message = "";

stigmo_status keep(stigmo_status status, const char* function, const char* cause) noexcept {
  try {
    failure_text = fmt::format("{}: {}", function, cause);
    failure_message = failure_text.c_str();
  } catch (const std::bad_alloc&) {
    failure_message = "there was no memory for the error's message";
  }
  return status;
}

const char* name_of(HandleKind kind) {
  switch (kind) {
    case HandleKind::registry: return "registry";
    case HandleKind::grid: return "grid";
    case HandleKind::model: return "model";
    case HandleKind::world: return "world";
  }
  return nullptr;
}

}  // namespace

stigmo_status note_failure(const char* function) noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return keep(STIGMO_INPUT_ERROR, function, error.what());
  } catch (const StateError& error) {
    return keep(STIGMO_STATE_ERROR, function, error.what());
  } catch (const OutOfMemory& error) {
    return keep(STIGMO_OUT_OF_MEMORY, function, error.what());
  } catch (const std::bad_alloc&) {
    return keep(STIGMO_OUT_OF_MEMORY, function, "the host is out of memory");
  } catch (const DeviceError& error) {
    return keep(STIGMO_DEVICE_ERROR, function, error.what());
  } catch (const RuleError& error) {
    return keep(STIGMO_RULE_ERROR, function, error.what());
  } catch (const std::exception& error) {
    return keep(STIGMO_OTHER_ERROR, function, error.what());
  } catch (...) {
    return keep(STIGMO_OTHER_ERROR, function, "an exception of an unknown type was thrown");
  }
}

void refuse_null(const char* name) { throw InputError{fmt::format("{} is null", name)}; }

void check_handle(const void* handle, HandleKind expected) {
  if (handle == nullptr) throw InputError{fmt::format("the {} is null", name_of(expected))};
  HandleKind given{};
  std::memcpy(&given, handle, sizeof given);
  if (given == expected) return;
  const char* const name = name_of(given);
  throw InputError{fmt::format("a {} was expected, but a {} was given", name_of(expected),
                               name != nullptr ? name : "pointer that is no live handle")};
}

void check_array(const void* data, int64 count, const char* name) {
  if (count < 0) throw InputError{fmt::format("the count of `{}` is {}, which is negative", name, count)};
  if (count > 0 && data == nullptr)
    throw InputError{fmt::format("`{}` is null, but its count is {}", name, count)};
}

void check_count(int64 count, int64 expected, const char* what) {
  if (count != expected)
    throw InputError{fmt::format("the count is {}, but there are {} {}", count, expected, what)};
}

}  // namespace stigmo::c

const char* stigmo_last_error() { return stigmo::c::failure_message; }
