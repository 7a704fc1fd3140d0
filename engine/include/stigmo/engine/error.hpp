#pragma once

#include <stdexcept>
#include <string>

namespace stigmo {

/// The base of all that Stigmo throws.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message) : runtime_error{bounded(message)} {}
  explicit Error(const char* message) : Error{std::string{message}} {}

 private:
  /// Shortens a huge message, which can only come from quoting a huge name or value. The start and end that
  /// are kept name the cause.
  static std::string bounded(const std::string& message) {
    if (message.size() <= 1 << 16) return message;
    const auto continues_character = [&](std::size_t at) { return (message[at] & 0xc0) == 0x80; };
    std::size_t head = 400;
    std::size_t tail = message.size() - 400;
    while (head > 0 && continues_character(head)) --head;
    while (continues_character(tail)) ++tail;
    return message.substr(0, head) + "..." + message.substr(tail);
  }
};

/// A wrong argument, model or input file. Nothing has changed.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A call that cannot be made here or now: on a stopped engine, on a freed object, in a forked child, or
/// one that would block an executor thread.
class StateError : public Error {
 public:
  using Error::Error;
};

/// An allocation did not fit. The engine stays usable.
class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A device or its driver is missing, or has failed.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A rule went past its reach, made a NaN, overflowed a deposit, exceeded a population's `room` or, on a CPU,
/// divided by 0. The message names the agent or cell and the step, and is the same on every engine. The world
/// cannot be changed or run from then on, but once the error has been caught, a world that is not split can
/// be read.
class RuleError : public Error {
 public:
  using Error::Error;
};

}  // namespace stigmo
