# These are projects of their own, which also build against an installed Stigmo.
add_subdirectory(c)
add_subdirectory(embed)
add_subdirectory(own_rule)

# This one is too, and needs nvcc. CMake's default architecture comes with PTX, which any later GPU can run.
if(STIGMO_HAS_CUDA AND NOT STIGMO_SANITIZE)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(STIGMO_HAS_CUDA AND CMAKE_CUDA_COMPILER)
  add_subdirectory(own_kernel)
  add_test(NAME example.own_kernel COMMAND own_kernel)
else()
  add_test(NAME example.own_kernel COMMAND sh -c "echo this build has no nvcc; exit 77")
endif()
set_tests_properties(example.own_kernel PROPERTIES SKIP_RETURN_CODE 77)

add_executable(own_object own_object/main.cpp)
target_link_libraries(own_object PRIVATE stigmo::stigmo)
stigmo_add_kernels(own_object own_object/histogram_kernels.hpp)

# 500 agents deposit 1 for 100 steps, and 5% evaporates each step: 9,500 × (1 − 0.95^100).
add_test(NAME example.embed COMMAND embed)
set_tests_properties(example.embed PROPERTIES PASS_REGULAR_EXPRESSION "^total 9444,")
add_test(NAME example.own_rule COMMAND own_rule)
set_tests_properties(example.own_rule PROPERTIES PASS_REGULAR_EXPRESSION "^1024 chips, of which [1-9]")
add_test(NAME example.own_object COMMAND own_object)
set_tests_properties(example.own_object PROPERTIES PASS_REGULAR_EXPRESSION "#1 on [^ ]+ 3 1\n.*#2 on [^ ]+ 2 1 0 1\n")
