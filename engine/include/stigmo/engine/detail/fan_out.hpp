// Calls on several engines. Each call starts on all engines before it waits for any, continues past engines
// that fail, and then throws one error that lists every failure.
#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

void synchronize_all(const std::vector<Executor*>& executors);
void free_all(const std::vector<Executor*>& executors);
void stop_all(const std::vector<Executor*>& executors) noexcept;

}  // namespace stigmo::detail
