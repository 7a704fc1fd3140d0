stigmo_list_sources(pack_sources compiler)
add_library(stigmo_pack STATIC ${pack_sources})
stigmo_configure(stigmo_pack)
target_include_directories(stigmo_pack PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/compiler>)
target_include_directories(stigmo_pack PRIVATE include)
target_link_libraries(stigmo_pack PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_include_directories(stigmo_pack SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set(rule_flags ${STIGMO_EXACT_FLAGS} ${STIGMO_SIMD_FLAGS})
list(JOIN rule_flags [[", "]] rule_flags)
set_source_files_properties(compiler/cache.cpp PROPERTIES COMPILE_DEFINITIONS "STIGMO_RULE_FLAGS=\"${rule_flags}\"")
if(STIGMO_HAS_CUDA)
  target_link_libraries(stigmo_pack PRIVATE $<BUILD_INTERFACE:stigmo_cuda_headers>)
  target_compile_definitions(stigmo_pack PRIVATE STIGMO_NVRTC_LIBRARY="${STIGMO_NVRTC_LIBRARY}")
endif()

add_executable(stigmo-pack pack_tool/main.cpp)
add_executable(stigmo::pack ALIAS stigmo-pack)
stigmo_configure(stigmo-pack)
target_link_libraries(stigmo-pack PRIVATE stigmo_pack)

stigmo_add_layer(kernels)
target_link_libraries(stigmo_kernels PRIVATE hwy::hwy)

# A tuned kernel is a .cu file beside its CPU version. Plain kernels are written once, in *_kernels.hpp.
file(GLOB_RECURSE packed CONFIGURE_DEPENDS src/*.cu include/*_kernels.hpp)
stigmo_add_kernels(stigmo_kernels ${packed})

# Each of these files includes itself, so that Highway compiles it once for each SIMD target.
file(GLOB_RECURSE simd_sources CONFIGURE_DEPENDS src/*_simd.cpp)
set_source_files_properties(${simd_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
