#include "checkpoint/transfer.hpp"

#include <exception>

namespace stigmo::detail {
namespace {

/// Holds an error back, because every message must still be sent and received or a rank would wait for ever.
class DeferredError {
 public:
  /// Does nothing after an error.
  template <class Work>
  void attempt(Work work) {
    try {
      if (!error_) work();
    } catch (...) {
      error_ = std::current_exception();
    }
  }
  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::exception_ptr error_;
};

}  // namespace

void gather_on_first_rank(Network* network, const std::function<Bytes()>& make,
                          const std::function<void(int32 rank, const Bytes&)>& take) {
  if (network == nullptr) return take(0, make());
  on_all_ranks(network, [&] {
    DeferredError error;
    Bytes message;
    error.attempt([&] { message = make(); });
    if (!is_first_rank(network)) {
      receive(*network, 0, job_channel);
      network->send(0, job_channel, std::move(message));
      return error.rethrow();
    }
    for (int32 rank = 0; rank < network->in_job().ranks; ++rank) {
      if (rank > 0) message = receive(*network, rank, job_channel);
      // Each rank sends only when asked, or all their messages would pile up on rank 0.
      if (rank + 1 < network->in_job().ranks) network->send(rank + 1, job_channel, {});
      error.attempt([&] { take(rank, message); });
    }
    error.rethrow();
  });
}

void scatter_from_first_rank(Network* network, const std::function<Bytes(int32 rank)>& make,
                             const std::function<void(const Bytes&)>& take) {
  if (network == nullptr) return take(make(0));
  Bytes own;
  on_all_ranks(network, [&] {
    if (!is_first_rank(network)) {
      own = receive(*network, 0, job_channel);
      return;
    }
    DeferredError error;
    for (int32 rank = 1; rank < network->in_job().ranks; ++rank) {
      Bytes message;
      error.attempt([&] { message = make(rank); });
      network->send(rank, job_channel, std::move(message));
      finish_sending(*network);
    }
    error.rethrow();
    own = make(0);
  });
  on_all_ranks(network, [&] { take(own); });
}

}  // namespace stigmo::detail
