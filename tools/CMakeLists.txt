# The stigmo command, at the top of the build tree.
stigmo_list_sources(sources src)
add_executable(stigmo_command ${sources})
stigmo_configure(stigmo_command)
set_target_properties(stigmo_command PROPERTIES OUTPUT_NAME stigmo RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(stigmo_command PRIVATE src)
target_compile_definitions(stigmo_command PRIVATE STIGMO_VERSION="${PROJECT_VERSION}")
target_link_libraries(stigmo_command PRIVATE stigmo::stigmo fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
target_link_libraries(stigmo_command PRIVATE $<TARGET_NAME_IF_EXISTS:stigmo_mpi>)
# CLI11 takes several times as long to compile when optimized, and runs once.
set_source_files_properties(src/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

# The benchmarks' baselines. Sanitizers cannot see how OpenMP's threads synchronize.
file(GLOB baseline_kernels CONFIGURE_DEPENDS src/bench/*_kernels.hpp src/bench/*_rules.hpp)
stigmo_add_kernels(stigmo_command ${baseline_kernels})
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_FOUND AND NOT STIGMO_SANITIZE)
  target_link_libraries(stigmo_command PRIVATE OpenMP::OpenMP_CXX)
else()
  target_compile_options(stigmo_command PRIVATE -Wno-unknown-pragmas)
endif()
if(STIGMO_HAS_CUDA)
  target_link_libraries(stigmo_command PRIVATE stigmo_cuda_headers ${CMAKE_DL_LIBS})
endif()
