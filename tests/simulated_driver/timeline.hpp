// Streams and events. Work runs only when the host asks after it, in a seeded order among the streams.
#pragma once

#include <deque>
#include <functional>
#include <random>

#include "history.hpp"

namespace simulated {

using Work = std::function<void(const Operation&)>;

struct Stream {
  struct Pending {
    Operation operation;
    Work work;
  };

  std::size_t index;
  int device;
  bool destroyed = false;
  Clock clock;  ///< what the next operation comes after
  std::deque<Pending> pending;
};

class Timeline {
 public:
  std::mt19937_64 random;

  Stream& create_stream(int device);
  void enqueue(Stream& stream, const char* name, Work work);

  /// Runs all that comes before `moment`, along with whatever else is drawn meanwhile.
  void wait_for(const Clock& moment);
  void wait_for_device(int device);
  /// Counts the work of a faulted device as over, but not the work of others that it was waiting for.
  void abort_device(int device);
  /// Drains and destroys the device's streams.
  void clear_device(int device);
  /// Whether `moment` has been reached, after some progress that may or may not be enough.
  bool poll(const Clock& moment);

  /// What some thread of the host has seen complete, and all later work therefore comes after.
  const Clock& seen() const { return seen_; }

 private:
  void run_one();

  std::deque<Stream> streams_;
  Clock done_, seen_;
};

}  // namespace simulated
