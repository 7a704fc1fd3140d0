#include "sweep/thread_pool.hpp"

#include <algorithm>
#include <stigmo/engine/detail/host.hpp>
#include <utility>

#include "sweep/batch.hpp"

namespace stigmo::detail {

void Crew::work(const std::vector<Hand>& hands, const SweepFeed& feed) {
  Crew crew{feed};
  crew.at_work_ = hands.size();
  for (const Hand& hand : hands)
    start_thread([&] { crew.threads_.emplace_back([&] { crew.employ(hand); }); });
  crew.deliver_until_done();
}

void Crew::employ(const Hand& hand) {
  std::exception_ptr failure;
  try {
    hand(*this);
  } catch (...) {
    failure = std::current_exception();
    end();
  }
  const std::lock_guard lock{mutex_};
  if (!failure_) failure_ = failure;
  --at_work_;
  changed_.notify_all();
}

void Crew::deliver_until_done() {
  for (bool is_over = false; !is_over;) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, std::chrono::milliseconds{50}, [&] { return !rows_.empty() || at_work_ == 0; });
    const std::vector<SweepRow> rows = std::exchange(rows_, {});
    is_over = at_work_ == 0;
    lock.unlock();
    changed_.notify_all();
    if (!feed_.deliver(rows)) end();
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<int64> Crew::take() {
  const std::lock_guard lock{take_mutex_};
  return is_ending_ ? std::nullopt : feed_.take();
}

void Crew::hand_in(std::vector<SweepRow> rows) {
  if (rows.empty()) return;
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return rows_.size() < 256 || is_ending_; });
  std::move(rows.begin(), rows.end(), std::back_inserter(rows_));
  changed_.notify_all();
}

void Crew::end() {
  const std::lock_guard lock{mutex_};
  is_ending_ = true;
  changed_.notify_all();
}

std::vector<Crew::Hand> hands_for_engines(Registry& registry, const Sweep& sweep,
                                          const SweepOptions& options) {
  std::vector<Crew::Hand> hands(registry.engine_count());
  for (std::size_t index = 0; index < hands.size(); ++index) {
    hands[index] = [&, index](Crew& crew) {
      Wave wave{registry, registry.engine(index), sweep, options.series ? options.out / "series" : "",
                crew.is_ending()};
      while (!crew.is_ending()) {
        auto rows = wave.play_round([&] { return crew.take(); });
        if (!rows) return;
        crew.hand_in(std::move(*rows));
      }
    };
  }
  return hands;
}

}  // namespace stigmo::detail
