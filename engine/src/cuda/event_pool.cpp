#include "cuda/event_pool.hpp"

#include <mutex>
#include <shared_mutex>
#include <vector>

#include "cuda/context.hpp"

namespace stigmo::detail {

struct EventPool::Shared {
  CUcontext context = nullptr;

  std::shared_mutex life_mutex;  ///< shared by whoever passes one of the events to the driver
  bool is_closed = false;

  std::mutex list_mutex;
  std::vector<CUevent> all;
  std::vector<CUevent> idle;
};

class EventPool::Recorded final : public Event {
 public:
  explicit Recorded(std::shared_ptr<Shared> pool) : pool_{std::move(pool)} {
    const std::lock_guard lock{pool_->list_mutex};
    if (pool_->idle.empty()) {
      driver().EventCreate(&event_, CU_EVENT_DISABLE_TIMING);
      pool_->all.push_back(event_);
    } else {
      event_ = pool_->idle.back();
      pool_->idle.pop_back();
    }
  }

  ~Recorded() override {
    const std::lock_guard lock{pool_->list_mutex};
    pool_->idle.push_back(event_);
  }

  void record(CUstream stream) const { driver().EventRecord(event_, stream); }

  void make_wait(CUstream stream) const {
    const std::shared_lock lock{pool_->life_mutex};
    if (!pool_->is_closed) driver().StreamWaitEvent(stream, event_, CU_EVENT_WAIT_DEFAULT);
  }

  /// An engine cannot go on without knowing what its device has finished, so a failed query is retried once
  /// before it counts as a fault.
  bool is_reached() const override try { return query(); } catch (const DeviceFault&) {
    throw;
  } catch (const Error&) {
    try {
      return query();
    } catch (const Error& error) {
      throw DeviceFault{error.what()};
    }
  }

 private:
  bool query() const {
    const std::shared_lock lock{pool_->life_mutex};
    if (pool_->is_closed) return true;
    const ContextScope scope{pool_->context};
    const CUresult result = driver().EventQuery.attempt(event_);
    if (result == CUDA_ERROR_NOT_READY) return false;
    driver().EventQuery.check(result);
    return true;
  }

  std::shared_ptr<Shared> pool_;
  CUevent event_ = nullptr;
};

EventPool::EventPool(CUcontext context) : shared_{std::make_shared<Shared>()} { shared_->context = context; }

EventPool::~EventPool() {
  const std::scoped_lock lock{shared_->life_mutex, shared_->list_mutex};
  shared_->is_closed = true;
  for (CUevent event : shared_->all) driver().EventDestroy.or_log(event);
}

std::shared_ptr<Event> EventPool::record(CUstream stream) {
  auto event = std::make_shared<Recorded>(shared_);
  event->record(stream);
  return event;
}

void EventPool::make_wait(CUstream stream, const std::shared_ptr<Event>& event) {
  if (event) static_cast<const Recorded&>(*event).make_wait(stream);
}

}  // namespace stigmo::detail
