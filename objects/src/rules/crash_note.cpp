#include <unistd.h>

#include <stigmo/objects/detail/crash_note.hpp>
#include <string_view>

namespace stigmo::detail {
namespace {

/// A signal handler can take no lock, so the notes are in a fixed table, with an entry for each engine.
std::atomic<const char*> crash_notes[256];

void print_in_handler(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

}  // namespace

CrashNote::CrashNote(std::string activity) : activity_{std::move(activity)} {
  for (std::atomic<const char*>& entry : crash_notes) {
    if (const char* none = nullptr; !entry.compare_exchange_strong(none, activity_.c_str())) continue;
    entry_ = &entry;
    return;
  }
}

CrashNote::~CrashNote() {
  if (entry_) *entry_ = nullptr;
}

void CrashNote::print_all(const char* signal_name) {
  bool has_printed = false;
  for (const std::atomic<const char*>& entry : crash_notes) {
    const char* const activity = entry;
    if (!activity) continue;
    print_in_handler({"stigmo: crashed with ", signal_name, " during ", activity, "\n"});
    has_printed = true;
  }
  if (has_printed)
    print_in_handler(
        {"stigmo: a rule may have written outside an array; `stigmo run --check` looks for that\n"});
}

}  // namespace stigmo::detail
