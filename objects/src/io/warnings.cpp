#include <mutex>
#include <set>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/objects/detail/warnings.hpp>

namespace stigmo::detail {
namespace {

struct WarningHistory {
  std::mutex mutex;
  int filters = 0;
  std::set<std::string> messages;  ///< that have been logged under the present filters
};

/// Never destroyed, since engines may warn while the process exits.
WarningHistory& warning_history() {
  static auto& history = *new WarningHistory;
  return history;
}

}  // namespace

void warn(const std::string& object, const std::string& message) {
  WarningHistory& history = warning_history();
  const std::lock_guard lock{history.mutex};
  if (history.filters == 0 || history.messages.insert(message).second)
    log(LogLevel::warning, object + ": " + message);
}

RepeatedWarningFilter::RepeatedWarningFilter() {
  const std::lock_guard lock{warning_history().mutex};
  ++warning_history().filters;
}

RepeatedWarningFilter::~RepeatedWarningFilter() {
  const std::lock_guard lock{warning_history().mutex};
  if (--warning_history().filters == 0) warning_history().messages.clear();
}

}  // namespace stigmo::detail
