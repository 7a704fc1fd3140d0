#pragma once

#include "pending.hpp"

namespace stigmo::python {

/// Binds a grid's writes and queries at positions.
void bind_positions(nb::class_<Grid>& type, nb::class_<Nowait<Grid>>& nowait);

}  // namespace stigmo::python
