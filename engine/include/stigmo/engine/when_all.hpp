#pragma once

#include <ranges>
#include <stigmo/engine/run.hpp>

namespace stigmo {
namespace detail {

template <class T>
concept Waitable = requires(const T& future) { completion_of(future); };

Future<void> join(std::vector<std::shared_ptr<Completion>> parts);

}  // namespace detail

/// A future that is ready when all these futures and runs are, on whichever engines. Its `get` throws the
/// error of the first of them that failed. Each value stays with its own future.
///
///   const auto left = a.summary(), right = b.summary();
///   co_await stigmo::when_all(left, right);
template <detail::Waitable... Futures>
Future<void> when_all(const Futures&... futures) {
  return detail::join({completion_of(futures)...});
}

/// The same for a vector, or another range, of futures or runs.
template <std::ranges::input_range Range>
  requires detail::Waitable<std::ranges::range_value_t<Range>>
Future<void> when_all(Range&& futures) {
  std::vector<std::shared_ptr<detail::Completion>> parts;
  for (const auto& future : futures) parts.push_back(completion_of(future));
  return detail::join(std::move(parts));
}

}  // namespace stigmo
