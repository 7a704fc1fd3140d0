#include "launcher.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/engine/error.hpp>

namespace stigmo::command {
namespace {

std::optional<int64> number_in_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::optional<int64>{std::strtol(value, nullptr, 10)} : std::nullopt;
}

}  // namespace

std::optional<Launch> find_launch() {
  // Slurm comes last, because an mpirun within its job passes Slurm's variables on.
  for (const auto& [size, rank] : {std::pair{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                   {"PMI_SIZE", "PMI_RANK"},
                                   {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"}}) {
    if (const auto ranks = number_in_environment(size))
      return Launch{size, *ranks, number_in_environment(rank).value_or(0), true};
  }
  constexpr const char* size = "SLURM_STEP_NUM_TASKS";
  const auto tasks = number_in_environment(size);
  // In the terminal of `srun --pty`, a command is typed into one task, however many the step has.
  if (!tasks || std::getenv("SLURM_PTY_PORT") != nullptr) return std::nullopt;
  return Launch{size, *tasks, number_in_environment("SLURM_PROCID").value_or(0),
                std::getenv("PMIX_RANK") != nullptr};
}

void refuse_launch(const Launch& launch, const std::string& cause) {
  throw InputError{fmt::format(
      "this process is one of {} ranks, which cannot work together because {}. To run separate jobs with "
      "outputs of their own, unset {}",
      launch.ranks, cause, launch.variable)};
}

void warn_if_bound_to_one_core(int32 ranks_on_host) {
  const int32 bound = detail::host_cores();
  if (bound > 2) return;  // a core may have two hardware threads
  const int32 available = detail::host_cores_if_unbound();
  if (available / ranks_on_host < 2 * bound) return;
  detail::log(
      detail::LogLevel::warning,
      fmt::format("this rank is bound to {} of {} processors, which all its threads must share: start it "
                  "with mpirun --bind-to none, or srun --cpu-bind=none",
                  bound, available));
}

}  // namespace stigmo::command
