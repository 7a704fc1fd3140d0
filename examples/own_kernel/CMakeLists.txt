# cmake -B build -DCMAKE_PREFIX_PATH=<where Stigmo is installed> && cmake --build build && build/own_kernel
cmake_minimum_required(VERSION 3.23)
project(own_kernel LANGUAGES CXX CUDA)

if(NOT TARGET stigmo::stigmo)
  find_package(stigmo REQUIRED)
endif()

add_executable(own_kernel main.cu)
target_link_libraries(own_kernel PRIVATE stigmo::stigmo)
if(CMAKE_VERSION VERSION_LESS 3.25.2) # which does not know that nvcc has C++20
  target_compile_options(own_kernel PRIVATE -std=c++20)
else()
  target_compile_features(own_kernel PRIVATE cuda_std_20)
endif()
