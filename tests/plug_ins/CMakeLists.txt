# A program that knows nothing of Stigmo, and two plug-ins that each link the shared library.
foreach(name owner guest)
  add_library(stigmo_${name}_plug_in MODULE ${name}.cpp)
  stigmo_configure(stigmo_${name}_plug_in)
  target_link_libraries(stigmo_${name}_plug_in PRIVATE stigmo::shared)
  target_compile_options(stigmo_${name}_plug_in PRIVATE -O0)
  set_target_properties(stigmo_${name}_plug_in PROPERTIES CXX_VISIBILITY_PRESET hidden)
endforeach()
set(STIGMO_CUDA_ARCHITECTURES "")
stigmo_add_kernels(stigmo_guest_plug_in guest_kernels.hpp)

add_executable(stigmo_plug_in_host host.cpp)
stigmo_configure(stigmo_plug_in_host)
target_link_libraries(stigmo_plug_in_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(stigmo_plug_in_host stigmo_owner_plug_in stigmo_guest_plug_in)

add_test(NAME plug_ins
         COMMAND stigmo_plug_in_host $<TARGET_FILE:stigmo_owner_plug_in> $<TARGET_FILE:stigmo_guest_plug_in>)
set_tests_properties(plug_ins PROPERTIES ENVIRONMENT STIGMO_LOG=info)
