#pragma once

#include <initializer_list>
#include <span>

namespace stigmo {

/// A parameter that takes a vector, an array, a span or a braced list. The call copies what it needs.
template <class T>
class Items : public std::span<const T> {
 public:
  template <class Range>
    requires std::is_convertible_v<const Range&, std::span<const T>>
  Items(const Range& range) : std::span<const T>{range} {}
  Items(std::initializer_list<T> list) : std::span<const T>{list.begin(), list.size()} {}
};

}  // namespace stigmo
