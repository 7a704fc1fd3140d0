// The members of a Boundary by name, for model files, Python and messages.
#pragma once

#include <stigmo/objects/detail/wording.hpp>
#include <stigmo/objects/physics.hpp>

namespace stigmo::detail {

/// The near and the far face of x, of y and of z, and then the name for all others.
inline const Names& face_names() {
  static const Names names{"left", "right", "top", "bottom", "front", "back", "all"};
  return names;
}

/// `index` is one of `face_names()`. `Faces` is a Boundary, const or not.
template <class Faces>
auto& face_of(Faces& boundary, std::size_t index) {
  constexpr std::optional<float> Boundary::* members[] = {
      &Boundary::left,  &Boundary::right, &Boundary::top, &Boundary::bottom,
      &Boundary::front, &Boundary::back,  &Boundary::all};
  return boundary.*members[index];
}

}  // namespace stigmo::detail
