// One engine, the copier, does the copy. The other, the lender, leaves its memory untouched meanwhile:
//
//   lender:  record `ready` ──▶ offer              wait for `done`, then go on
//   copier:                     wait for `ready`, copy, record `done` ──▲
//
// The two threads rendezvous only to hand over the events, after recording them. The devices do the waiting.
#include "memory/peer_copy.hpp"

#include <fmt/format.h>

#include <future>

#include "executor/cuda_access.hpp"

namespace stigmo::detail {
namespace {

struct Offer {
  Region region;
  CUctx_st* context;  ///< if the region is on a GPU
  std::shared_ptr<Event> ready;
};

/// One engine's side of a rendezvous. If its task is skipped or refused, the other side gets a broken
/// promise.
template <class Sent, class Received>
class Side {
 public:
  Side(std::promise<Sent> promise, std::future<Received> future, std::shared_ptr<Storage> other,
       bool is_target)
      : promise_{std::move(promise)},
        future_{std::move(future)},
        other_{std::move(other)},
        is_target_{is_target} {}

  void send(Sent value) {
    promise_.set_value(std::move(value));
    has_sent_ = true;
  }

  Received receive() try { return future_.get(); } catch (const std::future_error&) {
    other_->check();
    other_->executor().check();
    throw StateError{fmt::format("a copy was cut off from {}", other_->name())};
  }

  /// An error on either side fails the copy's target. The source stays valid.
  template <class Body>
  void run(const Body& body) try {
    body();
  } catch (...) {
    if (!has_sent_) promise_.set_exception(std::current_exception());
    if (is_target_) throw;
  }

 private:
  std::promise<Sent> promise_;
  std::future<Received> future_;
  std::shared_ptr<Storage> other_;
  bool is_target_;
  bool has_sent_ = false;
};

/// `lend` returns the lender's region, and `do_copy` issues the copier's copy. Returns the target's future.
template <class Lend, class Copy>
Future<void> rendezvous(const End& lender, const End& copier, bool copier_is_target, uint64 staged_bytes,
                        Lend lend, Copy do_copy) {
  using Done = std::shared_ptr<Event>;
  std::promise<Offer> offer;
  std::promise<Done> done;
  auto offered = offer.get_future();
  Side<Offer, Done> lending{std::move(offer), done.get_future(), copier.storage, !copier_is_target};
  Side<Done, Offer> copying{std::move(done), std::move(offered), lender.storage, copier_is_target};

  auto lender_work = [side = std::move(lending), lend](Device& device) mutable {
    side.run([&] {
      const Region region = lend(device);
      CUctx_st* context = device.cuda() && region.space == Space::device ? device.cuda()->context() : nullptr;
      side.send({region, context, device.record(Stream::compute)});
      device.wait(Stream::compute, side.receive());
    });
  };
  const auto ready = std::make_shared<std::shared_ptr<Event>>();
  auto copier_work = [side = std::move(copying), do_copy, ready](Device& device) mutable {
    side.run([&] {
      Offer lent = side.receive();
      if (!lent.context) lent.region.space = Space::host;
      device.wait(Stream::compute, *ready = lent.ready);
      try {
        do_copy(device, lent);
      } catch (...) {
        device.synchronize(Stream::compute);  // part of the copy may be under way
        throw;
      }
      side.send(device.record(Stream::compute));
    });
  };

  lender.executor().wait_for_capacity();
  copier.executor().wait_for_capacity();
  const std::lock_guard lock{rendezvous_order()};
  auto lent = lender.executor().submit_at_once(
      {.uses = {{lender.storage, !copier_is_target}}, .staged_bytes = staged_bytes, .keeps_place = true},
      std::move(lender_work));
  auto copied = copier.executor().submit_at_once({.uses = {{copier.storage, copier_is_target}},
                                                  .confirm = [ready] { await(*ready); },
                                                  .keeps_place = true},
                                                 std::move(copier_work));
  return copier_is_target ? copied : lent;
}

}  // namespace

std::mutex& rendezvous_order() {
  static std::mutex mutex;
  return mutex;
}

Future<void> copy_directly(const End& from, const End& to) {
  const Extent bytes = from.raw.bytes();
  if (from.is_on_gpu() && !to.is_on_gpu()) {
    return rendezvous(
        to, from, false, 0, [to](Device& /*device*/) { return to.region(); },
        [=](Device& device, const Offer& lent) {
          device.copy(lent.region, from.region(), bytes, Stream::compute);
        });
  }
  return rendezvous(
      from, to, true, 0, [from](Device& /*device*/) { return from.region(); },
      [=](Device& device, const Offer& lent) {
        lent.context
            ? device.cuda()->copy_from_peer(to.region(), lent.region, bytes, lent.context, Stream::compute)
            : device.copy(to.region(), lent.region, bytes, Stream::compute);
      });
}

Future<void> copy_staged(const End& from, const End& to) {
  const Extent all = from.raw.bytes();
  const Allocation allocation{from.executor(), static_cast<uint64>(min(all.count(), max_staged_bytes)),
                              "staging a copy", Space::host};
  Future<void> last;
  for_each_piece(all, max_staged_bytes, [&](Index3 origin, Extent bytes) {
    const auto stage = [=](Device& device) {
      const Region staging{Space::host, allocation.as<void>()};
      device.copy(staging, from.region().from(origin), bytes, Stream::compute);
      return staging;
    };
    last = rendezvous(from, to, true, bytes.count(), stage, [=](Device& device, const Offer& lent) {
      device.copy(to.region().from(origin), lent.region, bytes, Stream::compute);
    });
  });
  return last;
}

}  // namespace stigmo::detail
