cmake_minimum_required(VERSION 3.23)
project(stigmo VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A multi-GPU engine scheduler for agent-based simulations")

option(STIGMO_BUILD_TESTS "Build the test suite" ${PROJECT_IS_TOP_LEVEL})
option(STIGMO_WITH_CUDA "Build CUDA engines when a toolkit is found" ON)
option(STIGMO_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(STIGMO_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "Architectures that get a cubin beside the PTX; those that the toolkit lacks are left out")
set(STIGMO_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize= takes them")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/StigmoKernels.cmake)

# The layers. Each uses only those before it.
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(scheduler)
add_subdirectory(objects)
add_subdirectory(config)

add_library(stigmo INTERFACE)
add_library(stigmo::stigmo ALIAS stigmo)
target_link_libraries(stigmo INTERFACE stigmo_config)

add_subdirectory(tools)
if(STIGMO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
