#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {

/// The root of the summed squares of the differences, or the sum of their absolute values.
enum class Metric : int32 { euclidean, manhattan };

}  // namespace stigmo
