#pragma once

#include <atomic>
#include <string>

namespace stigmo::detail {

/// Describes work in progress, such as "runs 3 and 4 of the sweep". If a signal such as SIGSEGV ends a
/// process in which a rule has run on the CPU, all existing notes are printed first.
class CrashNote {
 public:
  explicit CrashNote(std::string activity);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();

  const std::string& activity() const { return activity_; }

  /// Writes the notes to stderr. It is safe in a signal handler.
  static void print_all(const char* signal_name);

 private:
  std::string activity_;
  std::atomic<const char*>* entry_ = nullptr;  ///< null if there were too many notes
};

}  // namespace stigmo::detail
