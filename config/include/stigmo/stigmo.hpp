// All of Stigmo's public interface for host code. Kernels and rules include their own, from stigmo/kernels/.
#pragma once

#if __cplusplus < 202002L
#error "Stigmo needs C++20. Give the compiler -std=c++20, also if it is nvcc."
#endif

#include <stigmo/version.h>

#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/live_view.hpp>
#include <stigmo/config/model.hpp>
#include <stigmo/config/output.hpp>
#include <stigmo/config/sweep.hpp>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/engine/log.hpp>
#include <stigmo/engine/module.hpp>
#include <stigmo/engine/when_all.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/files.hpp>
#include <stigmo/objects/heat_map.hpp>
#include <stigmo/objects/pheromone_grid.hpp>
#include <stigmo/objects/vector_set.hpp>
#include <stigmo/objects/volume.hpp>
#include <stigmo/objects/world.hpp>
#include <stigmo/scheduler/registry.hpp>
