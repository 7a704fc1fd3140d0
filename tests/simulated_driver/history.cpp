#include "history.hpp"

#include "failure.hpp"

namespace simulated {

void History::check(const Operation& operation, Access access, std::uint64_t begin, std::uint64_t end) const {
  for (const auto& [stream, kinds] : streams_) {
    if (stream == operation.stream) continue;
    for (int kind = 0; kind < access_kinds; ++kind) {
      if (static_cast<Access>(kind) == access && access != Access::write) continue;
      const Spans& spans = kinds[kind];
      for (auto it = spans.upper_bound(begin); it != spans.end() && it->second.begin < end; ++it) {
        if (it->second.tick <= operation.after[stream]) continue;
        violate(CUDA_SUCCESS,
                "race between streams: it {} byte {} of an allocation that {} {}, with no event between",
                access == Access::read ? "reads" : "writes", std::max(begin, it->second.begin),
                it->second.operation, static_cast<Access>(kind) == Access::read ? "read" : "wrote");
      }
    }
  }
}

void History::record(const Operation& operation, Access access, std::uint64_t begin, std::uint64_t end) {
  check(operation, access, begin, end);
  Spans& spans = streams_[operation.stream][static_cast<int>(access)];
  auto it = spans.upper_bound(begin);
  if (it != spans.end() && it->second.begin < begin) spans.emplace_hint(it, begin, it->second);
  while (it != spans.end() && it->first <= end) it = spans.erase(it);
  if (it != spans.end()) it->second.begin = std::max(it->second.begin, end);
  spans.emplace_hint(it, end, Span{begin, operation.after[operation.stream] + 1, operation.name});
}

}  // namespace simulated
