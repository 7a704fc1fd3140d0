// What happens when a future becomes ready: users' continuations, and joins of several futures.
#include "executor/continuations.hpp"

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/system/system_error.hpp>
#include <future>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/engine/when_all.hpp>

#include "executor/process.hpp"

namespace stigmo::detail {
namespace {

/// The process generation in which a continuation was last added, if any was.
std::atomic<int> generation_with_continuations{-1};

boost::asio::thread_pool& continuation_thread() {
  return one_for_each_process<boost::asio::thread_pool>([] {
    try {
      return new boost::asio::thread_pool{1};
    } catch (const boost::system::system_error& error) {  // which is no std::system_error
      throw_thread_error({error.code().value(), std::generic_category()});
    }
  });
}

}  // namespace

bool continue_later(const std::shared_ptr<Completion>& completion, std::function<void()> continuation) {
  if (completion->is_done() && !is_engine_thread()) return false;
  auto& thread = continuation_thread();
  generation_with_continuations = process_generation();
  // The observer holds the completion, so that the engine sees that someone waits for it. It gives up the
  // continuation, so that no engine's thread destroys what that has captured.
  auto post = [&thread, completion, kept = std::make_shared<std::function<void()>>(std::move(continuation))] {
    boost::asio::post(thread, [call = std::exchange(*kept, {})] {
      try {
        call();
      } catch (...) {
        log(LogLevel::warning, Failure{std::current_exception(), "a continuation failed"}.message());
      }
    });
  };
  if (completion->add_observer(post)) return true;
  if (is_engine_thread()) post();
  return is_engine_thread();
}

void finish_continuations(std::chrono::seconds limit) noexcept {
  if (generation_with_continuations != process_generation() || is_engine_thread()) return;
  if (continuation_thread().get_executor().running_in_this_thread()) return;
  std::packaged_task<void()> marker{[] {}};
  const std::future<void> reached = marker.get_future();
  boost::asio::post(continuation_thread(), [marker = std::move(marker)]() mutable { marker(); });
  reached.wait_for(limit);
}

Future<void> join(std::vector<std::shared_ptr<Completion>> parts) {
  struct Join : Outcome<void> {
    std::vector<std::shared_ptr<Completion>> parts;
    std::atomic<std::size_t> missing;
  };
  const auto joined = std::make_shared<Join>();
  joined->missing = parts.size() + 1;
  joined->parts = std::move(parts);
  const auto arrive = [joined] {
    if (--joined->missing != 0) return;
    const auto all = std::exchange(joined->parts, {});
    const auto failed =
        std::ranges::find_if(all, [](const auto& part) { return part->failure() != nullptr; });
    joined->finish(failed == all.end() ? nullptr : (*failed)->failure());
  };
  for (const auto& part : joined->parts) {
    if (!part->add_observer(arrive)) arrive();
  }
  arrive();
  return Future<void>{joined};
}

}  // namespace stigmo::detail
