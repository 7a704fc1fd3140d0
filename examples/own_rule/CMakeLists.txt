# cmake -B build -DCMAKE_PREFIX_PATH=<where Stigmo is installed> && cmake --build build && build/own_rule
cmake_minimum_required(VERSION 3.23)
project(own_rule LANGUAGES CXX)

if(NOT TARGET stigmo::stigmo)
  find_package(stigmo REQUIRED)
endif()

add_executable(own_rule main.cpp)
target_link_libraries(own_rule PRIVATE stigmo::stigmo)
stigmo_add_kernels(own_rule termite.hpp)
