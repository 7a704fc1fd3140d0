// A rank sends a request, and waits for rank 0's answer before it sends another.
#include "sweep/ranks.hpp"

#include <numeric>

namespace stigmo::detail {
namespace {

struct SweepRequest {
  enum Wish : int32 { nothing, run, leave };

  Wish wish = nothing;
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

/// Calls `visit` for each part of a request that is plain bytes or a string. For a list it is first called
/// with the length, which it may change.
template <class Visit>
void for_each_part(SweepRequest& request, const Visit& visit) {
  const auto all = [&](auto&... parts) { (visit(parts), ...); };
  const auto listed = [&]<class T>(std::vector<T>& list) -> std::vector<T>& {
    std::size_t size = list.size();
    visit(size);
    list.resize(size);
    return list;
  };
  all(request.wish, request.ends_sweep);
  for (int64& run : listed(request.given_back)) all(run);
  for (auto& [run, error, summary] : listed(request.rows)) {
    auto& [steps, stopped, digest, fields, populations, cell_rules, measures] = summary;
    all(run, error, steps, stopped, digest);
    for (WorldSummary::Field& field : listed(fields)) all(field.name, static_cast<FieldSummary&>(field));
    for (auto& [name, count, counters, own_digest] : listed(populations)) {
      all(name, count, own_digest);
      for (CounterValue& counter : listed(counters)) all(counter.name, counter.value);
    }
    for (MeasureValue& measure : listed(measures)) all(measure.name, measure.value);
    for (auto& [name, counters] : listed(cell_rules)) {
      all(name);
      for (CounterValue& counter : listed(counters)) all(counter.name, counter.value);
    }
  }
}

Bytes encode_request(SweepRequest request) {
  Bytes bytes;
  for_each_part(request, [&]<class T>(const T& part) {
    if constexpr (std::is_same_v<T, std::string>) {
      bytes += value_to_bytes(part.size()) + part;
    } else {
      bytes += value_to_bytes(part);
    }
  });
  return bytes;
}

SweepRequest decode_request(std::string_view bytes) {
  const auto next = [&](std::size_t size) {
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  SweepRequest request;
  for_each_part(request, [&]<class T>(T& part) {
    if constexpr (std::is_same_v<T, std::string>) {
      part = next(value_from_bytes<std::size_t>(next(sizeof(std::size_t))));
    } else {
      part = value_from_bytes<T>(next(sizeof part));
    }
  });
  return request;
}

}  // namespace

void serve_other_ranks(Network& network, SweepThreadPool& pool, const std::atomic<int64>& rows_so_far) {
  std::vector<int32> present(network.in_job().ranks - 1);
  std::iota(present.begin(), present.end(), 1);
  while (!present.empty()) {
    const auto [rank, bytes] = receive_from_any(network, present, sweep_channel);
    SweepRequest request = decode_request(bytes);
    pool.add_rows(std::move(request.rows));
    pool.give_back(request.given_back, nullptr);
    if (request.ends_sweep) pool.end();
    const int64 run = request.wish == SweepRequest::run ? pool.take().value_or(-1) : -1;
    network.send(rank, sweep_channel,
                 value_to_bytes(SweepAnswer{run, rows_so_far, pool.is_ending(), pool.is_settled()}));
    std::erase(present, rank);
    if (request.wish != SweepRequest::leave) present.push_back(rank);  // served last, for fairness
  }
}

void work_for_first_rank(Network& network, const std::vector<SweepThreadPool::Worker>& workers,
                         const SweepOptions& options) {
  std::mutex mutex;
  const auto ask = [&](SweepRequest request) {
    const std::lock_guard lock{mutex};
    network.send(0, sweep_channel, encode_request(std::move(request)));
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
    SweepThreadPool::work(workers, {take, give_back, is_settled, deliver});
  } catch (...) {
    ask({SweepRequest::leave, true});
    throw;
  }
  ask({SweepRequest::leave});
}

}  // namespace stigmo::detail
