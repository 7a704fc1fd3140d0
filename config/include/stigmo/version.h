// The version of these headers, for C and C++. stigmo_version() gives that of the library.
#pragma once

#define STIGMO_VERSION_MAJOR 0
#define STIGMO_VERSION_MINOR 1
#define STIGMO_VERSION_PATCH 0
#define STIGMO_VERSION "0.1.0"

/// For `#if`: whether the headers are of this version or a later one.
#define STIGMO_VERSION_AT_LEAST(major, minor, patch)                                      \
  (STIGMO_VERSION_MAJOR * 1000000 + STIGMO_VERSION_MINOR * 1000 + STIGMO_VERSION_PATCH >= \
   (major) * 1000000 + (minor) * 1000 + (patch))
