#pragma once

#include "convert.hpp"

namespace stigmo::python {

/// The ranks of one of mpi4py's communicators. Every rank makes this call.
Ranks ranks_of(nb::handle communicator);

}  // namespace stigmo::python
