#pragma once

#include <stigmo/config/model.hpp>

namespace stigmo {

struct LiveViewOptions {
  int32 port = 0;                     ///< 0 for any free one
  std::string address = "127.0.0.1";  ///< on which it listens
  InstanceOptions instance{};         ///< of a model's worlds
};

/// Serves a page on which a browser watches and steers a world; see docs/live-view.md. Threads of its own
/// serve the page and step the world, until the object is destroyed. The registry must outlive it.
///
///   const stigmo::LiveView view{registry, stigmo::Model::load("ants.toml")};
///   std::cout << view.url() << std::endl;
class LiveView {
 public:
  /// Makes a world of the model, which the page can also reset, and save with its changes as events. It plays
  /// once a page has connected. Throws InputError if the address or the port cannot be used, or for a graph.
  LiveView(Registry& registry, const Model& model, const LiveViewOptions& options = {});
  /// Shows a world that the program has made, and may go on using. It starts paused.
  LiveView(Registry& registry, const World& world, const LiveViewOptions& options = {});
  LiveView(LiveView&&) noexcept;
  ~LiveView();

  /// It holds the token, which lets whoever has it steer the world.
  const std::string& url() const;
  /// After a reset this is another world.
  World world() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stigmo
