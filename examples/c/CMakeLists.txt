# cmake -B build -DCMAKE_PREFIX_PATH=<where Stigmo is installed> && cmake --build build && build/c_model MODEL
cmake_minimum_required(VERSION 3.23)
project(c_model LANGUAGES C)

if(NOT TARGET stigmo::shared)
  find_package(stigmo REQUIRED)
endif()

add_executable(c_model main.c)
target_link_libraries(c_model PRIVATE stigmo::shared)
