#pragma once

#include <stigmo/engine/view.hpp>

namespace stigmo {

/// Memory that a callable given to Engine::submit reads, if T is const, or else writes.
template <class T, int rank>
class Access {
 public:
  explicit Access(detail::RawView raw) : raw_{std::move(raw)} {}

 private:
  friend class Engine;

  detail::RawView raw_;
};

template <class T, int rank>
Access<const T, rank> reads(const View<T, rank>& view) {
  return Access<const T, rank>{raw_view_of(view)};
}

/// The callable may also read what it writes.
template <class T, int rank>
Access<T, rank> writes(const View<T, rank>& view) {
  static_assert(!std::is_const_v<T>, "this view is read-only; for a grid's cells, say writes(grid)");
  return Access<T, rank>{raw_view_of(view)};
}

}  // namespace stigmo
