# Finds what the system must provide, and tells of all that is missing in one message.
include_guard(DIRECTORY)

set(stigmo_debian_packages g++ libboost-dev libfmt-dev libspdlog-dev libhwy-dev zlib1g-dev libpng-dev
                           libgif-dev libtiff-dev libtomlplusplus-dev nlohmann-json3-dev libcli11-dev
                           libxxhash-dev libblosc-dev libcairo2-dev)
set(stigmo_missing "")

# As find_package.
macro(stigmo_find name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND stigmo_missing ${name})
  endif()
endmacro()

function(stigmo_refuse_if_missing)
  if(SKBUILD)
    list(APPEND stigmo_debian_packages python3-dev)
  endif()
  if(stigmo_missing)
    list(JOIN stigmo_missing ", " missing)
    list(JOIN stigmo_debian_packages " " packages)
    message(FATAL_ERROR "Stigmo cannot be built without ${missing}. On Debian 12, Ubuntu 24.04 and later releases, "
                        "this installs all that it needs:\n"
                        "  sudo apt-get install ${packages}\n")
  endif()
endfunction()

macro(stigmo_enable_cxx)
  if(NOT CMAKE_CXX_COMPILER)
    string(REGEX MATCH "[^ ]+" stigmo_named "$ENV{CXX}") # pip names one, whether it exists or not
    find_program(stigmo_compiler NAMES ${stigmo_named} c++ g++ clang++ NO_CACHE)
    if(NOT stigmo_compiler)
      list(APPEND stigmo_missing "a C++20 compiler")
      stigmo_refuse_if_missing()
    endif()
  endif()
  enable_language(CXX)
endmacro()
