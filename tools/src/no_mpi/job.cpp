#include "../job.hpp"

#include <cstdio>

namespace stigmo::command {

Ranks join_job() {
  if (!is_one_of_several_ranks()) return {};
  throw InputError{
      "this stigmo was built without MPI, so its ranks cannot work together: install MPI and build again"};
}

int leave_job(const char* error, int status) {
  if (error != nullptr) std::fprintf(stderr, "stigmo: %s\n", error);
  return status;
}

}  // namespace stigmo::command
