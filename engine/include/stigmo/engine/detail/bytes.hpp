// Converts trivially copyable values to and from their bytes, in this machine's byte order.
#pragma once

#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace stigmo::detail {

using Bytes = std::string;

template <class T>
Bytes to_bytes(std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

template <class T>
void append_from_bytes(std::vector<T>& values, std::string_view bytes) {
  const std::size_t before = values.size();
  values.resize(before + bytes.size() / sizeof(T));
  if (!bytes.empty()) std::memcpy(static_cast<void*>(&values[before]), bytes.data(), bytes.size());
}

template <class T>
Bytes value_to_bytes(const T& value) {
  return to_bytes(std::span{&value, 1});
}

/// Reads the first `sizeof(T)` bytes, which need not be aligned.
template <class T>
T value_from_bytes(std::string_view bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

}  // namespace stigmo::detail
