// Futures for programs that use Boost.Asio. No other header of Stigmo's includes Boost.
#pragma once

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/system_executor.hpp>
#include <stigmo/engine/when_all.hpp>

namespace stigmo {
namespace detail {

template <class T>
struct AsioSignature {
  using Type = void(std::exception_ptr, T);
};
template <>
struct AsioSignature<void> {
  using Type = void(std::exception_ptr);
};

/// Calls `handler` with the error and the value of a future that is ready.
template <class Ready, class Handler>
void hand_over(const Ready& future, Handler handler) {
  using Value = decltype(future.get());
  std::exception_ptr error;
  const auto value_or_default = [&]() -> Value {
    try {
      return future.get();
    } catch (...) {
      error = std::current_exception();
      return Value();
    }
  };
  if constexpr (std::is_void_v<Value>) {
    value_or_default();
    std::move(handler)(error);
  } else {
    Value value = value_or_default();
    std::move(handler)(error, std::move(value));
  }
}

}  // namespace detail

/// Waits for a future or a run with any completion token. The handler gets a std::exception_ptr, and then the
/// value if there is one; beside an error the value is default-constructed. The handler is posted to its
/// associated executor, or to `executor` if it has none, and the wait counts as work there.
///
///   const auto cells = co_await stigmo::async_wait(trail.uphill_cell(ants), boost::asio::use_awaitable);
///   stigmo::async_wait(io.get_executor(), world.run(100), [](std::exception_ptr error, stigmo::int64 steps)
///   {});
template <class Executor, detail::Waitable Awaited, class Token>
auto async_wait(const Executor& executor, Awaited future, Token&& token) {
  const auto start = [executor](auto handler, const Awaited& awaited) {
    auto work = boost::asio::make_work_guard(boost::asio::get_associated_executor(handler, executor));
    awaited.on_ready([awaited, work = std::move(work), handler = std::move(handler)]() mutable {
      boost::asio::post(work.get_executor(), [awaited, handler = std::move(handler)]() mutable {
        detail::hand_over(awaited, std::move(handler));
      });
    });
  };
  using Signature = typename detail::AsioSignature<decltype(future.get())>::Type;
  return boost::asio::async_initiate<Token, Signature>(start, token, std::move(future));
}

/// A handler without an associated executor runs on Asio's system executor.
template <detail::Waitable Awaited, class Token>
auto async_wait(Awaited future, Token&& token) {
  return stigmo::async_wait(boost::asio::system_executor{}, std::move(future), std::forward<Token>(token));
}

}  // namespace stigmo
