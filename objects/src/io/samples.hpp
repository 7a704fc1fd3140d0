// The numbers that binary maps store, in the host's byte order.
#pragma once

#include <cstddef>

namespace stigmo::detail {

using SampleDecoder = double (*)(const char* bytes);

/// `kind` is NumPy's letter: b for a bool, i or u for an integer, f for a float. Null for an unknown type.
SampleDecoder find_sample_decoder(char kind, std::size_t bytes);

}  // namespace stigmo::detail
