// The Chrome trace. Each engine is a process of the trace, with a track for each of its threads and one for
// its GPU.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>
#include <set>
#include <stigmo/engine/detail/log.hpp>

#include "executor/process.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {
namespace {

std::string json_text(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

class TraceFile {
 public:
  /// If another process is writing to `path`, as another rank would, this one adds its ID to the name.
  explicit TraceFile(const std::string& path) {
    if (!open_locked(path) && errno == EWOULDBLOCK) open_locked(fmt::format("{}.{}", path, getpid()));
    if (descriptor_ < 0 || ftruncate(descriptor_, 0) != 0) give_up();
  }

  void add(const DeviceInfo& engine, bool is_on_gpu, std::string_view name, Clock::time_point start,
           Clock::time_point end) {
    const std::lock_guard lock{mutex_};
    const auto [known, is_new] = engines_.try_emplace(engine.label, engines_.size() + 1);
    const std::size_t process = known->second;
    const int thread = is_on_gpu ? 0 : gettid();
    if (is_new) add_name("process_name", process, thread, engine.label);
    if (tracks_.emplace(process, thread).second)
      add_name("thread_name", process, thread, is_on_gpu ? "GPU" : "host");
    add_event(fmt::format(R"({{"ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
                          json_text(name), process, thread, 1e6 * seconds_of(start.time_since_epoch()),
                          1e6 * seconds_of(end - start)));
    if (unwritten_.size() > 1 << 16) write_out();
  }

  void flush() {
    const std::lock_guard lock{mutex_};
    write_out();
  }

 private:
  bool open_locked(const std::string& path) {
    path_ = path;
    descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return false;
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    close(std::exchange(descriptor_, -1));
    return false;
  }

  void give_up() {
    log(LogLevel::warning, fmt::format("cannot write the trace to {}: {}", path_, std::strerror(errno)));
    if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  }

  void add_name(const char* kind, std::size_t process, int thread, std::string_view name) {
    add_event(fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{"name":{}}}}})", kind, process,
                          thread, json_text(name)));
  }

  void add_event(const std::string& event) {
    unwritten_ += std::exchange(has_events_, true) ? ",\n" : "\n";
    unwritten_ += event;
  }

  /// Each write ends the JSON, and the next one overwrites that ending.
  void write_out() {
    const std::string text = unwritten_ + "\n]}\n";
    if (descriptor_ >= 0 && pwrite(descriptor_, text.data(), text.size(), written_) != std::ssize(text))
      give_up();
    written_ += std::ssize(std::exchange(unwritten_, {}));
  }

  std::mutex mutex_;
  std::string path_;
  int descriptor_ = -1;
  off_t written_ = 0;
  std::string unwritten_ = R"({"traceEvents":[)";
  bool has_events_ = false;
  std::map<std::string, std::size_t> engines_;
  std::set<std::pair<std::size_t, int>> tracks_;
};

const std::string& trace_path() {
  static const auto* const path = [] {
    const char* const setting = std::getenv("STIGMO_TRACE");
    return new std::string{setting ? setting : ""};  // never destroyed, since engines work during exit
  }();
  return *path;
}

TraceFile& trace_file() {
  return one_for_each_process<TraceFile>([] { return new TraceFile{trace_path()}; });
}

}  // namespace

bool is_traced() { return !trace_path().empty(); }

void trace_span(const DeviceInfo& engine, bool is_on_gpu, std::string_view name, Clock::time_point start,
                Clock::time_point end) noexcept {
  trace_file().add(engine, is_on_gpu, name, start, end);
}

void flush_trace() noexcept {
  if (is_traced()) trace_file().flush();
}

}  // namespace stigmo::detail
