#include "../job.hpp"

#include <cstdio>

#include "../launcher.hpp"

namespace stigmo::command {

Ranks join_job() {
  const std::optional<Launch> launch = find_launch();
  if (!launch) return {};
  if (launch->ranks > 1)
    refuse_launch(*launch, "this stigmo was built without MPI: install MPI and build again");
  warn_if_bound_to_one_core(1);
  return {};
}

int leave_job(const char* error, int status) {
  if (error != nullptr) std::fprintf(stderr, "stigmo: %s\n", error);
  return status;
}

}  // namespace stigmo::command
