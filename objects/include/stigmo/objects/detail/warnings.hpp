// Warnings that float32 cannot represent what a model asks for.
#pragma once

#include <string>

namespace stigmo::detail {

/// Logs "OBJECT: MESSAGE" as a warning.
void warn(const std::string& object, const std::string& message);

/// While a filter exists, each message is logged only for the first object that raises it. A sweep holds a
/// filter, since all its worlds would give the same warnings.
class RepeatedWarningFilter {
 public:
  RepeatedWarningFilter();
  RepeatedWarningFilter(const RepeatedWarningFilter&) = delete;
  RepeatedWarningFilter& operator=(const RepeatedWarningFilter&) = delete;
  ~RepeatedWarningFilter();
};

}  // namespace stigmo::detail
