// What all C functions share: the handles' contents, checks of arguments, and exceptions as status codes.
#pragma once

#include <stigmo/stigmo.h>

#include <span>
#include <stigmo/config/model.hpp>

namespace stigmo::c {

/// Every handle starts with its kind, since a binding in another language may have one type for all pointers.
enum class HandleKind : uint64 { registry = 0x5354'4947'4D4F'0001, grid, model, world };

template <HandleKind given_kind, class Object>
struct OpaqueHandle {
  static constexpr HandleKind own_kind = given_kind;
  HandleKind kind;
  Object object;
};

/// Keeps the message of the exception that is being handled, for stigmo_last_error, and returns its status.
stigmo_status note_failure(const char* function) noexcept;

/// Runs the body of the C function `function`.
template <class Body>
stigmo_status guarded(const char* function, const Body& body) noexcept {
  try {
    body();
    return STIGMO_OK;
  } catch (...) {
    return note_failure(function);
  }
}

// These throw InputError, which names the argument.

[[noreturn]] void refuse_null(const char* name);
void check_handle(const void* handle, HandleKind expected);
void check_array(const void* data, int64 count, const char* name);
/// `count` must be `expected`, which is the number of `what`.
void check_count(int64 count, int64 expected, const char* what);

template <class Handle>
auto& object_of(Handle* handle) {
  check_handle(handle, Handle::own_kind);
  return handle->object;
}

template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

inline std::string required_text(const char* text, const char* name) { return &required(text, name); }

template <class T>
std::span<T> array_of(T* data, int64 count, const char* name) {
  check_array(static_cast<const void*>(data), count, name);
  return {data, static_cast<std::size_t>(count)};
}

/// Sets `*result` to a new handle on what `make()` returns, or to null if that throws.
template <class Handle, class Make>
void create_handle(Handle** result, const Make& make) {
  Handle*& handle = required(result, "the pointer for the new handle");
  handle = nullptr;
  handle = new Handle{{Handle::own_kind, make()}};
}

template <class Handle>
void destroy_handle(Handle* handle) {
  if (handle != nullptr) check_handle(handle, Handle::own_kind);
  delete handle;
}

/// Gives a result that the caller may not have asked for.
template <class T, class Value>
void give(T* result, const Value& value) {
  if (result != nullptr) *result = value;
}

}  // namespace stigmo::c

struct stigmo_registry : stigmo::c::OpaqueHandle<stigmo::c::HandleKind::registry, stigmo::Registry> {};
struct stigmo_grid : stigmo::c::OpaqueHandle<stigmo::c::HandleKind::grid, stigmo::PheromoneGrid> {};
struct stigmo_model : stigmo::c::OpaqueHandle<stigmo::c::HandleKind::model, stigmo::Model> {};
struct stigmo_world : stigmo::c::OpaqueHandle<stigmo::c::HandleKind::world, stigmo::World> {};
