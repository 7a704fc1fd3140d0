# A model of the CUDA driver. It links nothing of the product, is not installed, and is optimized and free of
# sanitizers in every build, since every simulated kernel runs through it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(stigmo_simulated_driver SHARED ${sources})
target_compile_features(stigmo_simulated_driver PRIVATE cxx_std_20)
target_compile_options(stigmo_simulated_driver PRIVATE -O2 -g0 -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       ${STIGMO_EXACT_FLAGS} -frounding-math $<$<BOOL:${STIGMO_WARNINGS_AS_ERRORS}>:-Werror>)
target_include_directories(stigmo_simulated_driver PRIVATE .)
target_link_libraries(stigmo_simulated_driver PRIVATE stigmo_cuda_headers fmt::fmt Threads::Threads)
target_link_options(stigmo_simulated_driver PRIVATE LINKER:-z,nodelete LINKER:--no-undefined)
set_target_properties(stigmo_simulated_driver PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulated-cuda
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
configure_file(.clang-tidy .clang-tidy COPYONLY) # for the unity sources, which lie in the build tree
