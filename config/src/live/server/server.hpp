#pragma once

#include <functional>
#include <memory>
#include <string>

namespace stigmo::detail {

/// Serves the page, and carries its messages over a WebSocket, on a thread of its own. A connection has one
/// message or one answer under way at a time, so a client that stalls or floods holds no more than that.
class Server {
 public:
  /// May be called on any thread while the server lives, once for each message.
  using Reply = std::function<void(std::string answer)>;
  /// Runs on the server's thread.
  using Listener = std::function<void(std::string message, Reply reply)>;

  /// `connect` makes the listener of each new WebSocket. Throws InputError.
  Server(const std::string& address, int port, std::function<Listener()> connect);
  ~Server();

  const std::string& url() const;
  /// No listener is called after this has returned.
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The HTML, with "NONCE" where the content security policy's nonce goes.
extern const char* const live_page;

}  // namespace stigmo::detail
