// A rank sends a request, and waits for rank 0's answer before it sends another.
#include "sweep/ranks.hpp"

#include <nlohmann/json.hpp>
#include <numeric>

namespace stigmo {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CounterValue, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureValue, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CellRuleSummary, name, counters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PopulationSummary, name, count, counters, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorldSummary::Field, name, sum, min, max, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorldSummary, steps, stopped, digest, fields, populations, cell_rules,
                                   measures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SweepRow, run, error, summary)

}  // namespace stigmo

namespace stigmo::detail {
namespace {

struct SweepRequest {
  enum Action : int32 { nothing, run, leave };

  Action action = nothing;
  bool ends_sweep = false;
  std::vector<SweepRow> rows{};
  std::vector<int64> given_back{};
};

struct SweepAnswer {
  int64 run = -1;
  int64 rows_so_far = 0;
  int64 is_ending = 0;
  int64 is_settled = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SweepRequest, action, ends_sweep, rows, given_back)

// Unlike JSON's text, CBOR keeps every bit of a number, and any bytes in an error's message.
Bytes encode_request(const SweepRequest& request) {
  Bytes bytes;
  nlohmann::json::to_cbor(request, bytes);
  return bytes;
}

}  // namespace

void serve_other_ranks(Network& network, SweepQueue& queue, const std::atomic<int64>& rows_so_far) {
  std::vector<int32> present(network.in_job().ranks - 1);
  std::iota(present.begin(), present.end(), 1);
  while (!present.empty()) {
    const auto [rank, bytes] = receive_from_any(network, present, sweep_channel);
    auto request = nlohmann::json::from_cbor(bytes).get<SweepRequest>();
    queue.add_rows(std::move(request.rows));
    queue.give_back(request.given_back, nullptr);
    if (request.ends_sweep) queue.end();
    const int64 run = request.action == SweepRequest::run ? queue.take().value_or(-1) : -1;
    network.send(rank, sweep_channel,
                 value_to_bytes(SweepAnswer{run, rows_so_far, queue.is_ending(), queue.is_settled()}));
    std::erase(present, rank);
    if (request.action != SweepRequest::leave) present.push_back(rank);  // served last, for fairness
  }
}

void work_for_first_rank(Network& network, const std::vector<SweepQueue::Worker>& workers,
                         const SweepOptions& options) {
  std::mutex mutex;
  const auto ask = [&](const SweepRequest& request) {
    const std::lock_guard lock{mutex};
    network.send(0, sweep_channel, encode_request(request));
    return value_from_bytes<SweepAnswer>(receive(network, 0, sweep_channel));
  };
  const auto take = [&] {
    const int64 run = ask({SweepRequest::run}).run;
    return run < 0 ? std::nullopt : std::optional{run};
  };
  const auto give_back = [&](const std::vector<int64>& runs) { ask({.given_back = runs}); };
  const auto is_settled = [&] { return ask({}).is_settled != 0; };
  const auto deliver = [&](const std::vector<SweepRow>& rows) {
    const SweepAnswer answer = ask({.rows = rows});
    const bool is_unwanted = options.keep_going && !options.keep_going(answer.rows_so_far);
    if (is_unwanted) ask({.ends_sweep = true});
    return !is_unwanted && answer.is_ending == 0;
  };
  try {
    SweepQueue::work(workers, {take, give_back, is_settled, deliver});
  } catch (...) {
    ask({SweepRequest::leave, true});
    throw;
  }
  ask({SweepRequest::leave});
}

}  // namespace stigmo::detail
