#include <stigmo/engine/detail/foreign_work.hpp>

#include "executor/cuda_access.hpp"

namespace stigmo::detail {

void order_after_foreign_work(Engine& engine) noexcept try {
  executor_of(engine).submit_at_once({.uses_anything = true}, [](Device& device) {
    if (device.cuda()) device.cuda()->synchronize_context();
  });
} catch (const Error&) {
  return;  // a stopped or faulted engine reuses no memory
}

}  // namespace stigmo::detail
