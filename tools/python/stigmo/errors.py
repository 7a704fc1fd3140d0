"""The library's errors, under the names that they have in C++."""


class Error(RuntimeError):
    """The base of all that Stigmo raises."""


class InputError(Error, ValueError):
    """A wrong argument, model or input file. Nothing has changed."""


class StateError(Error):
    """A call on a stopped registry or a freed object, or in a forked child."""


class OutOfMemory(Error, MemoryError):
    """An allocation did not fit. The engine stays usable."""


class DeviceError(Error):
    """A device or its driver is missing, or has failed."""


class RuleError(Error):
    """A rule did what it may not. Its world is unusable from then on."""
