cmake_minimum_required(VERSION 3.23)
project(release_program CXX)

find_package(stigmo 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)

add_executable(release_program main.cpp)
target_link_libraries(release_program PRIVATE stigmo::stigmo)
stigmo_add_kernels(release_program own_kernels.hpp)
if(TARGET stigmo::mpi)
  target_link_libraries(release_program PRIVATE stigmo::mpi)
  target_compile_definitions(release_program PRIVATE WITH_MPI)
endif()
