# The installed package, the wheel and the docs' samples. The setup fetches Python packages with pip.
set(run ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR})

add_test(NAME package.setup COMMAND ${run} setup python3 ${CMAKE_COMMAND})
add_test(NAME package.cleanup COMMAND ${run} cleanup)
set_tests_properties(package.setup PROPERTIES FIXTURES_SETUP package LABELS package COST 1000)
set_tests_properties(package.cleanup PROPERTIES FIXTURES_CLEANUP package LABELS package)

# Further arguments are VARIABLE=value.
function(stigmo_add_package_test name path)
  add_test(NAME package.${name} COMMAND ${run} pytest tests/${path})
  set_tests_properties(package.${name} PROPERTIES FIXTURES_REQUIRED package LABELS package COST 100
                       ENVIRONMENT "${ARGN}")
endfunction()

stigmo_add_package_test(cmake package/test_cmake.py)
stigmo_add_package_test(embedding package/test_embedding.py)
stigmo_add_package_test(samples package/test_samples.py ${STIGMO_MPI_TEST_SETTINGS})
stigmo_add_package_test(stubs package/test_stubs.py)
stigmo_add_package_test(release package/test_release.py)
stigmo_add_package_test(python python)
stigmo_add_package_test(python_rules python_rules ${STIGMO_MPI_TEST_SETTINGS})
set_tests_properties(package.samples package.python_rules PROPERTIES RESOURCE_LOCK mpi)
stigmo_add_package_test(live live)
if(STIGMO_HAS_CUDA)
  stigmo_add_package_test(python.simulated python/test_dlpack.py SIMULATED_CUDA_DEVICES=2 STIGMO_DEVICES=cuda)
  stigmo_add_package_test(python_rules.simulated python_rules/test_language.py SIMULATED_CUDA_DEVICES=1 STIGMO_DEVICES=cuda)
endif()

# The test builds this program against the installed package. Here it is only listed for clang-tidy.
add_library(stigmo_release_program OBJECT EXCLUDE_FROM_ALL release/main.cpp)
target_link_libraries(stigmo_release_program PRIVATE stigmo::stigmo)
