#pragma once

#include <stigmo/stigmo.hpp>

#define PLUG_IN_FUNCTION extern "C" [[gnu::visibility("default")]]

inline void require(bool is_true, const std::string& what) {
  if (!is_true) throw std::logic_error{"it is not true that " + what};
}
