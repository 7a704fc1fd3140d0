// NVTX comes with the CUDA toolkit.
#include "executor/trace.hpp"

namespace stigmo::detail {

void TraceRange::push(const char* /*name*/) {}
void TraceRange::pop() {}

}  // namespace stigmo::detail
