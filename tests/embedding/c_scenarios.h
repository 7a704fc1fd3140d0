// Uses of the C interface that are compiled as C99. c_interface_test.cpp repeats them in C++.
#pragma once

#include <stigmo/stigmo.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { c_width = 12, c_height = 8, c_cells = 96, c_places = 3, c_ants = 40 };

struct CGridResults {
  int32_t width, height;
  double sum;
  float min, max;
  uint64_t digest;
  float cells[c_cells];
  float values[c_places], uphill[c_places], downhill[c_places], means[c_places];
  float gradients[2 * c_places];
};

struct CWorldResults {
  int64_t model_steps, steps, agents;
  int32_t stopped;
  uint64_t digest, trail_digest;
  uint64_t ids[c_ants];
  float x[c_ants], y[c_ants];
  double headings[c_ants];
};

/// These stop at the first call that fails, and return its status.
stigmo_status c_use_grid(stigmo_registry* registry, struct CGridResults* results);
stigmo_status c_use_model(stigmo_registry* registry, const char* ants_file, struct CWorldResults* results);

#ifdef __cplusplus
}
#endif
