// Every rank takes a fixed share of the runs, and sends its rows to rank 0, which keeps the books. An empty
// message is a rank's last: from rank 0 it says stop, and to rank 0 that no more rows will come.
#include "sweep/ranks.hpp"

#include <algorithm>
#include <set>
#include <stigmo/config/detail/sweep_parts.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <thread>

namespace stigmo::detail {
namespace {

class RankOfSweep {
 public:
  RankOfSweep(Registry& registry, const Sweep& sweep, const SweepOptions& options)
      : registry_{registry}, network_{*network_of(registry)}, sweep_{sweep}, options_{options} {
    on_all_ranks(&network_, [&] {
      if (registry.rank() == 0) ledger_.emplace(sweep, options);
    });
    had_row_ =
        all_gather(network_, ledger_ ? Bytes{ledger_->had_row().begin(), ledger_->had_row().end()} : "")[0];
    for (int32 rank = 0; rank < registry.rank_count(); ++rank) {
      if ((rank == 0) != (registry.rank() == 0)) talking_.insert(rank);
    }
    listening_ = talking_;
  }

  SweepResult run() {
    on_all_ranks(&network_, [&] {
      try {
        work_through(registry_, sweep_, options_,
                     {[&] { return take(); }, [&](const auto& rows) { return deliver(rows); }});
        while (ledger_ && !listening_.empty() && deliver({}))
          std::this_thread::sleep_for(std::chrono::milliseconds{5});
      } catch (...) {
        ledger_.reset();
        take_leave();
        throw;
      }
      take_leave();
      if (ledger_) ledger_->flush();
    });
    const SweepResult result = ledger_ ? ledger_->result() : SweepResult{};
    return from_bytes<SweepResult>(all_gather(network_, to_bytes<SweepResult>({&result, 1}))[0])[0];
  }

 private:
  /// Each rank gets one of every so many runs, but not always the same one, which might be the slow value.
  std::optional<int64> take() {
    const int64 ranks = registry_.rank_count();
    for (; next_group_ * ranks < sweep_.size(); ++next_group_) {
      const int64 run =
          next_group_ * ranks + static_cast<int64>((mix(next_group_) % ranks + registry_.rank()) % ranks);
      if (run >= sweep_.size() || (run < std::ssize(had_row_) && had_row_[run] != 0)) continue;
      ++next_group_;
      return run;
    }
    return {};
  }

  bool deliver(const std::vector<SweepRow>& rows) {
    std::string lines;
    for (const SweepRow& row : rows) lines += csv_line(sweep_, row);
    if (!ledger_ && !lines.empty()) network_.send(0, sweep_channel, lines);
    finish_sending(network_);
    lines += listen();
    if (ledger_) ledger_->record(lines);
    if (options_.on_row) std::for_each(rows.begin(), rows.end(), std::cref(options_.on_row));
    own_rows_ += std::ssize(rows);
    const bool is_told_to_stop = !ledger_ && listening_.empty();
    return !is_told_to_stop &&
           (!options_.keep_going || options_.keep_going(ledger_ ? ledger_->result().rows : own_rows_));
  }

  std::string listen() {
    std::string lines;
    std::erase_if(listening_, [&](int32 rank) {
      while (const auto message = network_.try_receive(rank, sweep_channel)) {
        if (message->empty()) return true;
        lines += *message;
      }
      return false;
    });
    return lines;
  }

  void take_leave() {
    for (const int32 rank : talking_) network_.send(rank, sweep_channel, "");
    std::string lines;
    for (const int32 rank : listening_) {
      for (Bytes more; !(more = receive(network_, rank, sweep_channel)).empty();) lines += more;
    }
    if (ledger_) ledger_->record(lines);
  }

  Registry& registry_;
  Network& network_;
  const Sweep& sweep_;
  const SweepOptions& options_;
  std::optional<SweepLedger> ledger_;  ///< rank 0's
  Bytes had_row_;
  std::set<int32> talking_;    ///< the ranks that this one deals with
  std::set<int32> listening_;  ///< those whose last message has not come
  int64 next_group_ = 0;
  int64 own_rows_ = 0;
};

}  // namespace

SweepResult run_sweep_on_ranks(Registry& registry, const Sweep& sweep, const SweepOptions& options) {
  return RankOfSweep{registry, sweep, options}.run();
}

}  // namespace stigmo::detail
