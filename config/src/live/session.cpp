#include "live/session.hpp"

#include <fmt/format.h>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

using namespace std::chrono_literals;

/// Pictures cost the world some time, so a page gets about 33 a second at most.
constexpr auto picture_interval = 30ms;

/// The model's own views, and then one for each field.
std::vector<ViewDescription> live_views_of(const ModelDescription& model) {
  if (model.graph) throw InputError{"a graph's nodes have no positions, so it has no live view"};
  std::vector<ViewDescription> views = model.output.views;
  for (const FieldDescription& field : model.fields) {
    const Setting table{.children = {{.name = "field", .value = field.name}}};
    views.push_back(describe_view(Key{table}, model));
    views.back().name = field.name;
  }
  if (views.empty()) views.push_back(describe_view(Key{Setting{}}, model));
  return views;
}

}  // namespace

LiveSession::LiveSession(Registry& registry, Steering steering)
    : registry_{registry},
      steering_{std::move(steering)},
      views_{live_views_of(steering_.description())},
      awaits_first_page_{steering_.has_model()},
      shown_world_{steering_.world()} {
  // At first a model's steps take about 20 seconds, unless it may stop much sooner.
  const ModelDescription& model = steering_.description();
  player_.set_speed(std::clamp(static_cast<double>(model.steps) / 20, 20.0, model.stop.empty() ? 1e6 : 60));
  thread_ = std::thread{&LiveSession::run, this};
}

LiveSession::~LiveSession() {
  {
    const std::lock_guard lock{mutex_};
    is_ending_ = true;
  }
  has_changed_.notify_one();
  thread_.join();
}

World LiveSession::world() const {
  const std::lock_guard lock{mutex_};
  return shown_world_;
}

Server::Listener LiveSession::connect() {
  return [this, page = std::make_shared<Page>()](const std::string& text, const Server::Reply& reply) {
    try {
      Request request{page, parse_message(text), reply, {}};
      if (request.message["do"] == "frame") {
        request.due = page->next_picture;
        page->next_picture =
            std::max(page->next_picture + picture_interval, Clock::now() + picture_interval / 2);
      }
      const std::lock_guard lock{mutex_};
      requests_.push_back(std::move(request));
      has_changed_.notify_one();
    } catch (const std::exception& error) {
      reply(encode_answer({{"error", error.what()}}));
    }
  };
}

LiveSession::Clock::time_point LiveSession::next_request_time() const {
  Clock::time_point due = is_ending_ ? Clock::time_point{} : Clock::now() + 1h;
  for (const Request& request : requests_) due = std::min(due, request.due);
  return due;
}

std::optional<std::vector<LiveSession::Request>> LiveSession::take_requests() {
  std::unique_lock lock{mutex_};
  while (!is_ending_) {
    const Clock::time_point due =
        player_.is_playing() ? std::min(next_request_time(), player_.next_step_time()) : next_request_time();
    const Clock::time_point now = Clock::now();
    if (due > now) {
      has_changed_.wait_until(lock, due);
      continue;
    }
    const auto taken =
        std::ranges::stable_partition(requests_, [&](const Request& request) { return request.due > now; });
    std::vector<Request> ready{std::move_iterator{taken.begin()}, std::move_iterator{taken.end()}};
    requests_.erase(taken.begin(), taken.end());
    return ready;
  }
  return {};
}

void LiveSession::try_stepping(const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& error) {
    failure_ = error.what();
    player_.play(false);
  }
}

void LiveSession::run() {
  while (const auto requests = take_requests()) {
    const Clock::time_point start = Clock::now();
    for (const Request& request : *requests) answer(request);
    // However many requests come, the world gets most of the time.
    const Clock::time_point earliest =
        Clock::now() + std::min<Clock::duration>(4 * (Clock::now() - start), 200ms);
    const auto should_yield = [&] {
      const std::lock_guard lock{mutex_};
      return Clock::now() >= std::max(earliest, std::min(next_request_time(), next_history_));
    };
    try_stepping([&] {
      // The charts also cover the time in which no page is open.
      if (player_.is_playing() && Clock::now() >= next_history_) {
        history_.add(steering_.world().summary().get());
        next_history_ = Clock::now() + 500ms;
      }
      player_.advance(steering_.world(), should_yield);
    });
  }
}

void LiveSession::answer(const Request& request) {
  try {
    request.message["do"] == "frame" ? send_frame(request)
                                     : request.reply(encode_answer(execute(request.message)));
  } catch (const Json::exception&) {
    request.reply(encode_answer({{"error", "the message is malformed"}}));
  } catch (const std::exception& error) {
    request.reply(encode_answer({{"error", error.what()}, {"failure", failure_}}));
  }
}

Json LiveSession::execute(const Json& message) {
  const World world = steering_.world();
  const std::string command = message["do"];
  if (command == "hello") {
    if (std::exchange(awaits_first_page_, false)) player_.play(true);
    return introduction();
  }
  if (command == "pick")
    return {{"agent", agent_near(world, message.at("at"), number_in(message.at("radius"), 0, 1e9))}};
  if (command == "save") return {{"text", steering_.model_text()}};
  if (command == "play" || command == "pause") {
    player_.play(command == "play");
  } else if (command == "step") {
    player_.play(false);
    try_stepping([&] { world.step().get(); });
  } else if (command == "speed") {
    player_.set_speed(message.at("value") == 0 ? 0 : number_in(message["value"], 0.1, 1e9));
  } else if (command == "set") {
    steering_.set(message.at("key"), number_in(message.at("value"), -1e300, 1e300));
  } else if (command == "paint") {
    steering_.paint(message);
  } else if (command == "reset") {
    steering_.reset(message.at("keeps_values"));
    failure_.clear();
    history_ = {};
    const std::lock_guard lock{mutex_};
    shown_world_ = steering_.world();
  } else {
    throw InputError{excerpt(command) + " is no command"};
  }
  ++changes_;
  return Json::object();
}

Json LiveSession::introduction() const {
  const ModelDescription& model = steering_.description();
  Json views;
  for (const ViewDescription& view : views_) {
    const PixelGrid grid = view.viewport.grid(size_of(model.world), 1);
    views.push_back({{"name", view.title.empty() ? view.name : view.title},
                     {"region", {grid.x, grid.y, grid.width, grid.height}},
                     {"layer", view.viewport.projection == Projection::slice ? Json(grid.z) : Json()}});
  }
  return {{"name", model.source ? model.source->file.stem().string() : model.world.name},
          {"width", model.world.width},
          {"height", model.world.height},
          {"depth", model.world.depth},
          {"is_hexagonal", model.is_hexagonal},
          {"has_model", steering_.has_model()},
          {"fields", names_of(model.fields)},
          {"chart", model.output.chart},
          {"views", views}};
}

void LiveSession::send_frame(const Request& request) {
  const World& world = steering_.world();
  const Json& message = request.message;
  const std::shared_ptr<Page>& page = request.page;
  const WorldSummary summary = world.summary().get();
  history_.add(summary);
  next_history_ = Clock::now() + 500ms;
  Json answer{{"step", summary.steps},      {"digest", fmt::format("{:016x}", summary.digest)},
              {"stopped", summary.stopped}, {"playing", player_.is_playing()},
              {"speed", player_.speed()},   {"measured_speed", player_.measured_speed()},
              {"failure", failure_}};
  if (message.contains("cell")) answer["cell"] = values_at(world, message["cell"]);
  if (message.contains("agent")) answer["agent"] = state_of_agent(world, message["agent"]);
  std::optional<History> history;
  if (Clock::now() >= page->next_panels || !player_.is_playing()) {
    answer.update({{"controls", controls_of(world, steering_.description().output)},
                   {"engines", engines_of(registry_)}});
    history = history_;
    page->next_panels = Clock::now() + 250ms;
  }
  // A page keeps its picture while nothing has changed.
  std::string wanted = fmt::format("{} {} {}", summary.digest, changes_, message.dump());
  const bool is_new = wanted != page->last_picture;
  if (is_new) page->camera.capture(world, views_, message);
  encoder_.post(
      0, [=, reply = request.reply, history = std::move(history), answer = std::move(answer)]() mutable {
        std::string arrays;
        try {
          if (history) answer["history"] = history->to_json();
          if (is_new) arrays = page->camera.encode(answer);
          if (!answer.contains("again")) page->last_picture = wanted;
        } catch (const std::exception& error) {
          answer["error"] = error.what();
        }
        reply(encode_answer(answer, arrays));
      });
}

}  // namespace stigmo::detail
