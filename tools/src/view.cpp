#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stigmo/config/live_view.hpp>
#include <thread>

#include "commands.hpp"
#include "interrupt.hpp"
#include "job.hpp"

namespace stigmo::command {
namespace {

/// Without a display, xdg-open would start a text browser in this terminal.
void open_in_browser(const std::string& url) {
  if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY") && !std::getenv("BROWSER")) return;
  // In a session of its own, the browser does not get this terminal's Ctrl-C.
  const char* arguments[] = {"sh", "-c", "setsid xdg-open \"$0\" </dev/null >/dev/null 2>&1 &", url.c_str(),
                             nullptr};
  if (pid_t child = 0;
      posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ) == 0)
    waitpid(child, nullptr, 0);
}

}  // namespace

int view(const CommonOptions& common, const ModelOptions& options, const ServingOptions& serving) {
  const Ranks ranks = join_job();
  Engines registry{common, ranks};  // first, so that a new rule is compiled for the CPU and the GPUs at once
  const Model model = Model::load(options.model, options.settings);
  const LiveView live{
      registry, model, {serving.port, serving.address, {.split = options.split, .check = options.check}}};
  defer_interrupts("");
  fmt::print("{}\n", live.url());
  std::fflush(stdout);
  fmt::print(stderr, "stigmo: open that URL in a browser; Ctrl-C ends the view\n");
  if (!serving.stays_closed) open_in_browser(live.url());
  while (interrupt_status() == 0) std::this_thread::sleep_for(std::chrono::milliseconds{50});
  return interrupt_status();
}

}  // namespace stigmo::command
