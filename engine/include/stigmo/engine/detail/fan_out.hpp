// Calls that reach several engines. Each starts on all of them before it waits for any, goes on past those
// that fail, and then throws one error that tells of every failure.
#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

void synchronize_all(const std::vector<Executor*>& executors);
void free_all(const std::vector<Executor*>& executors);
void stop_all(const std::vector<Executor*>& executors) noexcept;

}  // namespace stigmo::detail
