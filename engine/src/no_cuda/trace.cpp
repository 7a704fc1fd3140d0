// NVTX comes with the CUDA toolkit.
#include "trace.hpp"

namespace stigmo::detail {

void TraceRange::push(const char* /*name*/) {}
void TraceRange::pop() {}

}  // namespace stigmo::detail
