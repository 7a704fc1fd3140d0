// Atomic updates of 32- and 64-bit integers, for kernels. Each returns the old value and orders nothing
// else. There are none for floats, whose sum would depend on the order of arrival.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {
namespace detail {

template <class T>
struct AtomicOperand;
template <>
struct AtomicOperand<int32> {
  using Value = int32;
  using Signed = int;
  using Bits = unsigned;
};
template <>
struct AtomicOperand<uint32> {
  using Value = uint32;
  using Signed = unsigned;
  using Bits = unsigned;
};
template <>
struct AtomicOperand<int64> {
  using Value = int64;
  using Signed = long long;
  using Bits = unsigned long long;
};
template <>
struct AtomicOperand<uint64> {
  using Value = uint64;
  using Signed = unsigned long long;
  using Bits = unsigned long long;
};

/// A store to a location that several threads may write at once. One of the values wins.
template <class T>
void store_racing(T& target, T value) {
#if STIGMO_ON_GPU
  *static_cast<volatile T*>(&target) = value;
#else
  __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
T load_racing(const T& source) {
#if STIGMO_ON_GPU
  return *static_cast<const volatile T*>(&source);
#else
  return __atomic_load_n(&source, __ATOMIC_RELAXED);
#endif
}

/// Stores `key` if `place` holds 0. Returns what it held.
template <class T>
T claim_if_free(T& place, T key) {
#if STIGMO_ON_GPU
  using Bits = typename AtomicOperand<T>::Bits;
  return atomicCAS(reinterpret_cast<Bits*>(&place), Bits{0}, static_cast<Bits>(key));
#else
  T held = 0;
  __atomic_compare_exchange_n(&place, &held, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return held;
#endif
}

}  // namespace detail

template <class T>
T atomic_add(T& target, typename detail::AtomicOperand<T>::Value value) {
#if STIGMO_ON_GPU
  using Bits = typename detail::AtomicOperand<T>::Bits;
  return static_cast<T>(atomicAdd(reinterpret_cast<Bits*>(&target), static_cast<Bits>(value)));
#else
  return __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
T atomic_exchange(T& target, typename detail::AtomicOperand<T>::Value value) {
#if STIGMO_ON_GPU
  using Bits = typename detail::AtomicOperand<T>::Bits;
  return static_cast<T>(atomicExch(reinterpret_cast<Bits*>(&target), static_cast<Bits>(value)));
#else
  return __atomic_exchange_n(&target, value, __ATOMIC_RELAXED);
#endif
}

template <class T>
T atomic_max(T& target, typename detail::AtomicOperand<T>::Value value) {
#if STIGMO_ON_GPU
  using Signed = typename detail::AtomicOperand<T>::Signed;
  return atomicMax(reinterpret_cast<Signed*>(&target), static_cast<Signed>(value));
#else
  T old = __atomic_load_n(&target, __ATOMIC_RELAXED);
  while (old < value &&
         !__atomic_compare_exchange_n(&target, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

template <class T>
T atomic_min(T& target, typename detail::AtomicOperand<T>::Value value) {
#if STIGMO_ON_GPU
  using Signed = typename detail::AtomicOperand<T>::Signed;
  return atomicMin(reinterpret_cast<Signed*>(&target), static_cast<Signed>(value));
#else
  T old = __atomic_load_n(&target, __ATOMIC_RELAXED);
  while (value < old &&
         !__atomic_compare_exchange_n(&target, &old, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

}  // namespace stigmo
