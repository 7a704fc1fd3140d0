// Stigmo's interface for C99, and for the languages that can call C. docs/embedding.md describes it.
//
// Every function is safe from any thread. Arrays are copied or filled before a call returns. Calls that only
// write or step a grid queue their work and return at once, and calls that read wait for the work before
// them. A pointer may be null only where its comment says so, or where its array has no elements.
#pragma once

#include <stdint.h>
#include <stigmo/version.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)

/// The outcome of a call. The errors match the exceptions of the C++ interface.
typedef enum stigmo_status {
  STIGMO_OK = 0,
  STIGMO_INPUT_ERROR = 1,  ///< a wrong argument, model or file; nothing has changed
  STIGMO_STATE_ERROR = 2,  ///< for instance, the object's registry has been destroyed
  STIGMO_OUT_OF_MEMORY = 3,
  STIGMO_DEVICE_ERROR = 4,
  STIGMO_RULE_ERROR = 5,
  STIGMO_OTHER_ERROR = 6
} stigmo_status;

/// Which opposite edges of a grid join: both pairs, none, left and right, or top and bottom.
enum { STIGMO_TORUS = 0, STIGMO_BOX = 1, STIGMO_WRAP_X = 2, STIGMO_WRAP_Y = 3 };

enum { STIGMO_LOG_DEBUG = 0, STIGMO_LOG_INFO = 1, STIGMO_LOG_WARNING = 2 };

/// Handles. Each is destroyed once, in any order, when no other thread is using it. Destroying null does
/// nothing. A call that makes a handle sets it to null if it fails.
typedef struct stigmo_registry stigmo_registry;
typedef struct stigmo_grid stigmo_grid;
typedef struct stigmo_model stigmo_model;
typedef struct stigmo_world stigmo_world;

typedef void (*stigmo_log_sink)(int32_t level, const char* message, void* context);

// NOLINTEND(modernize-use-using)

/// The version of the library, such as "0.1.0".
const char* stigmo_version(void);

/// Says in UTF-8 why this thread's last failed call failed. It is valid until the thread's next failure.
const char* stigmo_last_error(void);

/// Hands log lines to `sink`, one at a time and from any thread, with `context`, which may be null. The sink
/// should not call Stigmo. A null sink restores stderr.
stigmo_status stigmo_set_log_sink(stigmo_log_sink sink, void* context);

// The registry.

/// Starts an engine for each device in a list such as "cuda:0,cpu". A null list stands for STIGMO_DEVICES,
/// or else for every GPU, or else for the CPU.
stigmo_status stigmo_registry_create(const char* devices, stigmo_registry** registry);
/// Finishes what is queued, and frees the memory of the registry's grids and worlds.
stigmo_status stigmo_registry_destroy(stigmo_registry* registry);
stigmo_status stigmo_registry_engine_count(const stigmo_registry* registry, int32_t* count);
/// Waits for all queued work, and reports any of its errors that no call has reported yet.
stigmo_status stigmo_registry_synchronize(stigmo_registry* registry);

// Grids. Cells go row by row from the top, and `cell_count` is width × height. An array of positions holds
// x and then y for each of `count` positions. An array beside it has one element for each position.

/// Makes a grid of zeros on the registry's next engine. The rates are from 0 to 1, and `neighbors` is 8 or 4.
stigmo_status stigmo_grid_create(stigmo_registry* registry, int32_t width, int32_t height, float diffusion,
                                 float evaporation, int32_t edges, int32_t neighbors, stigmo_grid** grid);
stigmo_status stigmo_grid_destroy(stigmo_grid* grid);
stigmo_status stigmo_grid_size(const stigmo_grid* grid, int32_t* width, int32_t* height);

/// Queues steps of diffusion and evaporation.
stigmo_status stigmo_grid_run(stigmo_grid* grid, int64_t steps);
stigmo_status stigmo_grid_set_rates(stigmo_grid* grid, float diffusion, float evaporation);
/// A cell that is not 0 is a wall. A `cell_count` of 0 removes all walls.
stigmo_status stigmo_grid_set_walls(stigmo_grid* grid, const uint8_t* walls, int64_t cell_count);

stigmo_status stigmo_grid_upload(stigmo_grid* grid, const float* cells, int64_t cell_count);
stigmo_status stigmo_grid_download(const stigmo_grid* grid, float* cells, int64_t cell_count);
/// The exact sum, the extremes, and a digest that is the same on every engine. Any result may be null.
stigmo_status stigmo_grid_summary(const stigmo_grid* grid, double* sum, float* min, float* max,
                                  uint64_t* digest);

/// Adds the amounts, with the same result in any order of the positions.
stigmo_status stigmo_grid_deposit(stigmo_grid* grid, const double* positions, int64_t count,
                                  const float* amounts);
/// Where positions share a cell, the last one wins.
stigmo_status stigmo_grid_set(stigmo_grid* grid, const double* positions, int64_t count, const float* values);
stigmo_status stigmo_grid_get(const stigmo_grid* grid, const double* positions, int64_t count, float* values);

/// The heading of the largest or smallest open neighbor, in degrees from +x toward +y, or −1 if none is
/// open. Ties go to a random neighbor, drawn from `*tie_seed`, or to the lowest heading if that is null.
stigmo_status stigmo_grid_uphill(const stigmo_grid* grid, const double* positions, int64_t count,
                                 const uint64_t* tie_seed, float* headings);
stigmo_status stigmo_grid_downhill(const stigmo_grid* grid, const double* positions, int64_t count,
                                   const uint64_t* tie_seed, float* headings);
/// Gives two floats for each position: the change per cell toward +x, and toward +y.
stigmo_status stigmo_grid_gradient(const stigmo_grid* grid, const double* positions, int64_t count,
                                   float* gradients);
/// The mean of the open cells within `radius` along both axes.
stigmo_status stigmo_grid_window_mean(const stigmo_grid* grid, const double* positions, int64_t count,
                                      int32_t radius, float* means);

// Model files, and the worlds that are made from them.

/// Each setting is "KEY=VALUE" and overrides the file. A model that names a rule's header runs native code.
stigmo_status stigmo_model_load(const char* file, const char* const* settings, int64_t setting_count,
                                stigmo_model** model);
stigmo_status stigmo_model_destroy(stigmo_model* model);
/// The number of steps that the model asks for.
stigmo_status stigmo_model_steps(const stigmo_model* model, int64_t* steps);
/// Makes a world in the model's first state, on the registry's next engine.
stigmo_status stigmo_model_instantiate(const stigmo_model* model, stigmo_registry* registry,
                                       stigmo_world** world);

stigmo_status stigmo_world_destroy(stigmo_world* world);
/// Takes `steps` steps, or fewer if the model's stop condition is met, and waits for them.
stigmo_status stigmo_world_run(stigmo_world* world, int64_t steps);
/// The steps taken so far, 1 if a stop condition has been met and otherwise 0, and a digest of the whole
/// state that is the same on every engine. Any result may be null.
stigmo_status stigmo_world_summary(const stigmo_world* world, int64_t* steps, int32_t* stopped,
                                   uint64_t* digest);
/// Makes a handle on one of the world's fields, which keeps the world alive.
stigmo_status stigmo_world_field(stigmo_world* world, const char* name, stigmo_grid** field);

stigmo_status stigmo_world_agent_count(const stigmo_world* world, const char* population, int64_t* count);
/// The living agents in order of ID, of which there must be `count`. Any of the arrays may be null.
stigmo_status stigmo_world_agents(const stigmo_world* world, const char* population, int64_t count,
                                  uint64_t* ids, float* x, float* y);
/// One member of those agents' state, such as "heading".
stigmo_status stigmo_world_agent_state(const stigmo_world* world, const char* population, const char* member,
                                       int64_t count, double* values);

#ifdef __cplusplus
}
#endif
