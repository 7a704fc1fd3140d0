// One engine, the copier, does the copy. The other, the lender, leaves its memory untouched meanwhile:
//
//   lender:  record `ready` ──▶ offer              wait for `done`, then go on
//   copier:                     wait for `ready`, copy, record `done` ──▲
//
// The engines hand over the events after recording them, and the devices do the waiting. Until an event has
// come, an engine serves its other objects.
#include "memory/peer_copy.hpp"

#include <fmt/format.h>

#include "executor/cuda_access.hpp"

namespace stigmo::detail {
namespace {

struct Offer {
  Region region;
  CUctx_st* context;  ///< if the region is on a GPU
  std::shared_ptr<Event> ready;
};

/// What one side of a copy sends to the other. It is closed without a value if that side is skipped or
/// refused.
template <class T>
struct Mailbox {
  std::optional<T> value;
  std::exception_ptr error;
  std::atomic<bool> is_closed{false};
};

struct Rendezvous {
  Mailbox<Offer> offer;
  Mailbox<std::shared_ptr<Event>> done;
};

/// One engine's task. An error on either side fails the copy's target. The source stays valid.
template <class Sent, class Received>
class Side : public Task {
 public:
  Side(const End& own, const End& other, bool is_target, std::shared_ptr<Mailbox<Sent>> outbox,
       std::shared_ptr<Mailbox<Received>> inbox)
      : other_{other.storage}, is_target_{is_target}, outbox_{std::move(outbox)}, inbox_{std::move(inbox)} {
    plan.uses = {{own.storage, is_target}};
    completion = std::make_shared<Outcome<void>>();
  }
  ~Side() override { close_outbox(); }

  Future<void> future() const { return Future<void>{std::static_pointer_cast<Outcome<void>>(completion)}; }
  bool is_finished() const final { return has_received_ || has_failed_; }

  void run(Device& device) final try { take_turn(device); } catch (...) {
    has_failed_ = true;
    if (!has_sent()) outbox_->error = std::current_exception();
    close_outbox();
    if (is_target_) throw;
  }

 protected:
  virtual void take_turn(Device& device) = 0;

  bool has_sent() const { return outbox_->is_closed; }
  bool can_receive() const { return inbox_->is_closed; }

  void send(Sent value) {
    outbox_->value = std::move(value);
    close_outbox();
  }

  Received receive() {
    has_received_ = true;
    if (inbox_->value) return *inbox_->value;
    if (inbox_->error) std::rethrow_exception(inbox_->error);
    other_->check();
    other_->executor().check();
    throw StateError{fmt::format("a copy was cut off from {}", other_->name())};
  }

 private:
  void close_outbox() {
    if (!outbox_->is_closed.exchange(true)) other_->executor().wake();
  }

  std::shared_ptr<Storage> other_;
  bool is_target_;
  std::shared_ptr<Mailbox<Sent>> outbox_;
  std::shared_ptr<Mailbox<Received>> inbox_;
  bool has_received_ = false;
  bool has_failed_ = false;
};

using Lend = std::function<Region(Device&)>;
using DoCopy = std::function<void(Device&, const Offer&)>;

/// Makes its offer in one turn, and waits for the copy in another.
struct Lender final : Side<Offer, std::shared_ptr<Event>> {
  using Side::Side;

  bool can_go_on() override { return !has_sent() || can_receive(); }

  void take_turn(Device& device) override {
    if (has_sent()) return device.wait(Stream::compute, receive());
    const Region region = lend(device);
    CUctx_st* context = device.cuda() && region.space == Space::device ? device.cuda()->context() : nullptr;
    send({region, context, device.record(Stream::compute)});
  }

  Lend lend;
};

struct Copier final : Side<std::shared_ptr<Event>, Offer> {
  using Side::Side;

  bool can_go_on() override { return can_receive(); }

  void take_turn(Device& device) override {
    Offer lent = receive();
    if (!lent.context) lent.region.space = Space::host;
    plan.confirm = [ready = lent.ready] { await(ready); };
    device.wait(Stream::compute, lent.ready);
    try {
      do_copy(device, lent);
    } catch (...) {
      device.synchronize(Stream::compute);  // part of the copy may be under way
      throw;
    }
    send(device.record(Stream::compute));
  }

  DoCopy do_copy;
};

/// `lend` returns the lender's region, and `do_copy` issues the copier's copy. Returns the target's future.
Future<void> rendezvous(const End& lender, const End& copier, bool copier_is_target, uint64 staged_bytes,
                        Lend lend, DoCopy do_copy) {
  const auto both = std::make_shared<Rendezvous>();
  const std::shared_ptr<Mailbox<Offer>> offer{both, &both->offer};
  const std::shared_ptr<Mailbox<std::shared_ptr<Event>>> done{both, &both->done};
  auto lending = std::make_unique<Lender>(lender, copier, !copier_is_target, offer, done);
  lending->lend = std::move(lend);
  lending->plan.staged_bytes = staged_bytes;
  auto copying = std::make_unique<Copier>(copier, lender, copier_is_target, done, offer);
  copying->do_copy = std::move(do_copy);
  Future<void> future = copier_is_target ? copying->future() : lending->future();

  lender.executor().wait_for_capacity(lender.storage.get());
  copier.executor().wait_for_capacity(copier.storage.get());
  const std::lock_guard lock{rendezvous_order()};
  lender.executor().enqueue(std::move(lending));
  copier.executor().enqueue(std::move(copying));
  return future;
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
