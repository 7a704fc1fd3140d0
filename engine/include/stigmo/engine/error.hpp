#pragma once

#include <stdexcept>

namespace stigmo {

/// The base of all that Stigmo throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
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

/// A rule went past its reach, made a NaN, overflowed a deposit, outgrew its room or, on a CPU, divided by 0.
/// The message names the agent or cell and the step, and is the same on every engine. The world cannot be
/// changed or run from then on, but once the error has been caught, a world that is not split can be read.
class RuleError : public Error {
 public:
  using Error::Error;
};

}  // namespace stigmo
