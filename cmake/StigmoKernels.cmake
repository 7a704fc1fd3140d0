cmake_policy(VERSION 3.23)

# What host code needs to compute as every other engine does, whatever the processor is and whatever flags the
# enclosing project has set.
set(STIGMO_EXACT_FLAGS -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -fsigned-char -fno-lto CACHE INTERNAL "")

# What a compiler needs to run a rule's agents in SIMD lanes. Without the tuning, g++ uses no gather instructions.
set(STIGMO_SIMD_FLAGS -fopenmp-simd -DSTIGMO_OPENMP_SIMD CACHE INTERNAL "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(STIGMO_SIMD_FLAGS ${STIGMO_SIMD_FLAGS} -mtune=haswell CACHE INTERNAL "")
endif()

# stigmo_add_kernels(<target> <file>...)
#
# Compiles each header's kernels and rules for the CPU and for GPUs, and links them into <target>.
# A .cu file is compiled for GPUs alone, into `stigmo::detail::<file name>_code`.
function(stigmo_add_kernels target)
  list(JOIN STIGMO_CUDA_ARCHITECTURES "," architectures)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    string(SHA1 key "${source}")
    string(SUBSTRING ${key} 0 8 key)
    set(pack "${CMAKE_CURRENT_BINARY_DIR}/${target}.packs/${stem}_${key}.cpp")
    add_custom_command(
      OUTPUT "${pack}"
      COMMAND stigmo::pack "${source}" "${pack}" "${architectures}," "${folders}"
      DEPENDS stigmo::pack "${source}"
      DEPFILE "${pack}.d"
      COMMENT "Packing ${stem} for every engine"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${pack}")
    # Always optimized: only then is a kernel inlined, out of the reach of copies built with other flags.
    set_source_files_properties("${pack}" TARGET_DIRECTORY ${target} PROPERTIES
                                COMPILE_OPTIONS "${STIGMO_EXACT_FLAGS};${STIGMO_SIMD_FLAGS};$<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>;$<IF:$<CONFIG:Debug>,-O1,-O3>"
                                SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  endforeach()
endfunction()
