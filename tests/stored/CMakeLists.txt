# Checkpoints of ranks that do not see the same files. The including folder has set the `mpi_` variables.
add_library(stigmo_incoherent_cache MODULE incoherent_cache.cpp)
target_compile_features(stigmo_incoherent_cache PRIVATE cxx_std_20)
add_test(NAME mpi.checkpoints COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/ranks_test.sh $<TARGET_FILE:stigmo_command>
         $<TARGET_FILE:stigmo_incoherent_cache> ${MPIEXEC_EXECUTABLE})
set_tests_properties(mpi.checkpoints PROPERTIES ENVIRONMENT "${mpi_settings}" ${mpi_properties})
