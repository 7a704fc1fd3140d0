# cmake -B build -DCMAKE_PREFIX_PATH=<where Stigmo is installed> && cmake --build build && build/embed
cmake_minimum_required(VERSION 3.23)
project(embed LANGUAGES CXX)

if(NOT TARGET stigmo::stigmo)
  find_package(stigmo REQUIRED)
endif()

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE stigmo::stigmo)
