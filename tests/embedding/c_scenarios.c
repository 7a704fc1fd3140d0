#include "embedding/c_scenarios.h"

#include <stddef.h>

#define TRY(call)                           \
  do {                                      \
    const stigmo_status status = (call);    \
    if (status != STIGMO_OK) return status; \
  } while (0)

stigmo_status c_use_grid(stigmo_registry* registry, struct CGridResults* results) {
  const double places[] = {1.5, 2.5, -1, 7, 6, 3};
  const float amounts[] = {16, 3, 0.25F};
  const uint64_t seed = 7;
  float first[c_cells];
  uint8_t walls[c_cells];
  for (int i = 0; i < c_cells; ++i) {
    first[i] = (float)(i % 5);
    walls[i] = i % 17 == 0;
  }

  stigmo_grid* grid = NULL;
  TRY(stigmo_grid_create(registry, c_width, c_height, 0.5F, 0.125F, STIGMO_WRAP_X, 4, &grid));
  TRY(stigmo_grid_upload(grid, first, c_cells));
  TRY(stigmo_grid_set_walls(grid, walls, c_cells));
  TRY(stigmo_grid_deposit(grid, places, c_places, amounts));
  TRY(stigmo_grid_run(grid, 3));
  TRY(stigmo_grid_set_walls(grid, NULL, 0));
  TRY(stigmo_grid_set_rates(grid, 0.25F, 0.5F));
  TRY(stigmo_grid_set(grid, places, 2, amounts));
  TRY(stigmo_grid_run(grid, 1));

  TRY(stigmo_grid_size(grid, &results->width, &results->height));
  TRY(stigmo_grid_summary(grid, &results->sum, &results->min, &results->max, &results->digest));
  TRY(stigmo_grid_download(grid, results->cells, c_cells));
  TRY(stigmo_grid_get(grid, places, c_places, results->values));
  TRY(stigmo_grid_uphill(grid, places, c_places, NULL, results->uphill));
  TRY(stigmo_grid_downhill(grid, places, c_places, &seed, results->downhill));
  TRY(stigmo_grid_gradient(grid, places, c_places, results->gradients));
  TRY(stigmo_grid_window_mean(grid, places, c_places, 2, results->means));
  return stigmo_grid_destroy(grid);
}

stigmo_status c_use_model(stigmo_registry* registry, const char* ants_file, struct CWorldResults* results) {
  const char* const settings[] = {"steps=90", "agents.ants.count=40"};
  stigmo_model* model = NULL;
  stigmo_world* world = NULL;
  stigmo_grid* trail = NULL;
  TRY(stigmo_model_load(ants_file, settings, 2, &model));
  TRY(stigmo_model_steps(model, &results->model_steps));
  TRY(stigmo_model_instantiate(model, registry, &world));
  TRY(stigmo_model_destroy(model));
  TRY(stigmo_world_run(world, results->model_steps));

  TRY(stigmo_world_summary(world, &results->steps, &results->stopped, &results->digest));
  TRY(stigmo_world_agent_count(world, "ants", &results->agents));
  TRY(stigmo_world_agents(world, "ants", c_ants, results->ids, results->x, results->y));
  TRY(stigmo_world_agent_state(world, "ants", "heading", c_ants, results->headings));
  TRY(stigmo_world_field(world, "trail", &trail));
  TRY(stigmo_world_destroy(world));
  TRY(stigmo_grid_summary(trail, NULL, NULL, NULL, &results->trail_digest));
  return stigmo_grid_destroy(trail);
}
