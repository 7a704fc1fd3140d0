#include <stigmo/config/live_view.hpp>

#include "live/session.hpp"

namespace stigmo {

struct LiveView::State {
  State(Registry& registry, detail::Steering steering, const LiveViewOptions& options) {
    session.emplace(registry, std::move(steering));
    server.emplace(options.address, options.port, [this] { return session->connect(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  /// The session holds replies, which need the server, and the server calls the session until it stops.
  ~State() {
    server->stop();
    session.reset();
  }

  std::optional<detail::Server> server;
  std::optional<detail::LiveSession> session;
};

namespace {

Registry& of_one_process(Registry& registry) {
  if (registry.rank_count() > 1)
    throw InputError{"a live view needs its whole world in one process, so it does not work over ranks"};
  return registry;
}

}  // namespace

LiveView::LiveView(Registry& registry, const Model& model, const LiveViewOptions& options)
    : state_{std::make_unique<State>(
          registry, detail::Steering{of_one_process(registry), model, options.instance}, options)} {}

LiveView::LiveView(Registry& registry, const World& world, const LiveViewOptions& options)
    : state_{std::make_unique<State>(registry, detail::Steering{of_one_process(registry), world}, options)} {}

LiveView::LiveView(LiveView&&) noexcept = default;
LiveView::~LiveView() = default;

const std::string& LiveView::url() const { return state_->server->url(); }

World LiveView::world() const { return state_->session->world(); }

}  // namespace stigmo
