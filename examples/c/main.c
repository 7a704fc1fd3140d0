// Runs a model file from C. Without CMake: cc main.c $(pkg-config --cflags --libs stigmo)
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <stigmo/stigmo.h>

static void check(stigmo_status status) {
  if (status == STIGMO_OK) return;
  fprintf(stderr, "%s\n", stigmo_last_error());
  exit(EXIT_FAILURE);
}

int main(int count, char** arguments) {
  if (count < 2) {
    fprintf(stderr, "usage: c_model MODEL [KEY=VALUE]...\n");
    return EXIT_FAILURE;
  }

  stigmo_registry* registry = NULL;
  stigmo_model* model = NULL;
  stigmo_world* world = NULL;
  check(stigmo_registry_create(NULL, &registry));  // every GPU, or else the CPU
  check(stigmo_model_load(arguments[1], (const char* const*)arguments + 2, count - 2, &model));
  check(stigmo_model_instantiate(model, registry, &world));

  int64_t steps = 0;
  uint64_t digest = 0;
  check(stigmo_model_steps(model, &steps));
  check(stigmo_world_run(world, steps));
  check(stigmo_world_summary(world, &steps, NULL, &digest));
  printf("%" PRId64 " steps, digest %016" PRIx64 "\n", steps, digest);

  stigmo_world_destroy(world);
  stigmo_model_destroy(model);
  stigmo_registry_destroy(registry);
  return EXIT_SUCCESS;
}
