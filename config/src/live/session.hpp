#pragma once

#include <condition_variable>
#include <thread>

#include "live/camera.hpp"
#include "live/player.hpp"
#include "live/reports.hpp"
#include "live/server/server.hpp"
#include "live/steering.hpp"
#include "thread_pool.hpp"

namespace stigmo::detail {

/// What all pages of a live view share. One thread steps the world, and answers messages between its runs.
/// For a picture it only queues the reading, and leaves the rest to a second thread. So the world never waits
/// for a page.
class LiveSession {
 public:
  /// Throws InputError for a world that has no picture.
  LiveSession(Registry& registry, Steering steering);
  ~LiveSession();

  /// The listener for a new page.
  Server::Listener connect();
  World world() const;

 private:
  using Clock = Player::Clock;

  struct Page {
    Camera camera;
    std::string last_picture;  ///< what was asked for, and the state that it showed
    Clock::time_point next_picture{};
    Clock::time_point next_panels{};
  };
  struct Request {
    std::shared_ptr<Page> page;
    Json message;
    Server::Reply reply;
    Clock::time_point due;
  };

  void run();
  /// When the next request or the end is due. The mutex must be locked.
  Clock::time_point next_request_time() const;
  /// Waits for requests or for the next step. Returns nothing when the session ends.
  std::optional<std::vector<Request>> take_requests();
  /// Pauses the world if that throws.
  void try_stepping(const std::function<void()>& step);
  void answer(const Request& request);
  Json execute(const Json& message);
  void send_frame(const Request& request);
  Json introduction() const;

  Registry& registry_;
  Steering steering_;
  std::vector<ViewDescription> views_;
  Player player_;
  History history_;
  Clock::time_point next_history_{};
  bool awaits_first_page_;
  std::string failure_;
  int64 changes_ = 0;

  mutable std::mutex mutex_;  ///< of the next three members
  std::vector<Request> requests_;
  bool is_ending_ = false;
  World shown_world_;
  std::condition_variable has_changed_;
  ThreadPool encoder_{1};
  std::thread thread_;
};

}  // namespace stigmo::detail
