find_package(GTest REQUIRED)
include(GoogleTest)

# Makes the test program stigmo_<folder>_tests of every source in tests/<folder>. Headers there that are
# named *_kernels.hpp or *_rules.hpp are packed into it. With SHARED it links the shared library, and
# with WITHOUT_MODELS only the layers below config/.
function(stigmo_add_test_program folder)
  set(library stigmo::stigmo)
  if(SHARED IN_LIST ARGN)
    set(library stigmo::shared)
  elseif(WITHOUT_MODELS IN_LIST ARGN)
    set(library stigmo_objects)
  endif()
  set(target stigmo_${folder}_tests)
  stigmo_list_sources(sources ${folder})
  add_executable(${target} ${sources})
  stigmo_configure(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE ${library} fmt::fmt GTest::gmock GTest::gtest_main)
  target_compile_definitions(${target} PRIVATE STIGMO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Tests spend their time in the library, so optimizing them would only slow the build.
  target_compile_options(${target} PRIVATE -O0)
  file(GLOB_RECURSE packed CONFIGURE_DEPENDS ${folder}/*_kernels.hpp ${folder}/*_rules.hpp)
  # One cubin shows that theirs work, and other GPUs take the PTX. Each more would add 15 s to the build.
  list(FILTER STIGMO_CUDA_ARCHITECTURES INCLUDE REGEX "^90$")
  stigmo_add_kernels(${target} ${packed})
endfunction()

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_BUILD_TYPE STREQUAL "Release")
  add_test(NAME lanes COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/lanes_test.py $<TARGET_FILE:stigmo_command>)
endif()

# Arguments for the tests that are scripts. They are left out of a build without CUDA.
if(STIGMO_HAS_CUDA)
  set(pack_tool $<TARGET_FILE:stigmo-pack>)
  set(simulated_driver $<TARGET_FILE:stigmo_simulated_driver>)
endif()
add_test(NAME build COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/build_test.py ${CMAKE_COMMAND} ${pack_tool})

# The public headers under each compiler that a host may use.
set(header_flags "")
foreach(folder IN LISTS Boost_INCLUDE_DIRS MPI_CXX_INCLUDE_DIRS)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    list(APPEND header_flags -isystem ${folder})
  endif()
endforeach()
if(STIGMO_HAS_MPI)
  list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE mpi_definitions)
  list(APPEND header_flags -DWITH_MPI ${mpi_definitions})
endif()
foreach(compiler g++ clang++ nvcc cc)
  add_test(NAME headers.${compiler} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/headers/check.py ${compiler} ${header_flags})
  set_tests_properties(headers.${compiler} PROPERTIES SKIP_RETURN_CODE 77 LABELS headers COST 200 TIMEOUT 1200)
endforeach()

add_library(stigmo_header_instances MODULE headers/instances.cpp)
stigmo_configure(stigmo_header_instances)
target_compile_options(stigmo_header_instances PRIVATE -O0)
target_link_libraries(stigmo_header_instances PRIVATE stigmo::shared Boost::headers)
if(NOT STIGMO_SANITIZE)
  target_link_options(stigmo_header_instances PRIVATE LINKER:--no-undefined)
endif()

# The C interface and the log sink, through the shared library.
stigmo_add_test_program(embedding SHARED)
target_sources(stigmo_embedding_tests PRIVATE embedding/c_scenarios.c)
set_source_files_properties(embedding/c_scenarios.c PROPERTIES COMPILE_OPTIONS "-std=c99;-Wpedantic")
gtest_discover_tests(stigmo_embedding_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT STIGMO_LOG=warning)
add_subdirectory(plug_ins)

stigmo_add_test_program(unit)
target_link_libraries(stigmo_unit_tests PRIVATE ZLIB::ZLIB PNG::PNG GIF::GIF TIFF::TIFF hwy::hwy)
gtest_discover_tests(stigmo_unit_tests DISCOVERY_MODE PRE_TEST)

# A short run of the fuzz harnesses. tests/fuzz/run gives them to libFuzzer.
stigmo_add_test_program(fuzz)
target_link_libraries(stigmo_fuzz_tests PRIVATE ZLIB::ZLIB PNG::PNG TIFF::TIFF)
add_test(NAME fuzz COMMAND stigmo_fuzz_tests)
set_tests_properties(fuzz PROPERTIES LABELS fuzz ENVIRONMENT STIGMO_LOG=off)

# Registers a whole test program as one test on a list of this machine's devices. Without them it is skipped.
function(stigmo_add_hardware_test name target devices)
  add_test(NAME ${name} COMMAND ${target})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT STIGMO_DEVICES=${devices} TIMEOUT 600)
  if(devices MATCHES cuda)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped\nno CUDA device was found")
  endif()
endfunction()

# The same on the simulated driver. Further arguments are VARIABLE=value.
function(stigmo_add_simulated_test name target devices)
  if(NOT STIGMO_HAS_CUDA)
    return()
  endif()
  add_dependencies(${target} stigmo_simulated_driver)
  add_test(NAME ${name} COMMAND ${target} --gtest_brief=1)
  set(variables STIGMO_CUDA_DRIVER=$<TARGET_FILE:stigmo_simulated_driver> SIMULATED_CUDA_DEVICES=${devices}
                STIGMO_DEVICES=cuda ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" LABELS simulated TIMEOUT 600)
endfunction()

# STIGMO_DEVICES chooses the engines: by default every GPU, or else the CPU.
stigmo_add_test_program(conformance)
target_link_libraries(stigmo_conformance_tests PRIVATE nlohmann_json::nlohmann_json)
# Boost 1.74 does not detect clang's coroutines.
target_compile_definitions(stigmo_conformance_tests PRIVATE BOOST_ASIO_HAS_CO_AWAIT BOOST_ASIO_HAS_STD_COROUTINE)
gtest_discover_tests(stigmo_conformance_tests DISCOVERY_MODE PRE_TEST)
stigmo_add_simulated_test(simulated.conformance stigmo_conformance_tests 2)
# The suite's worlds are small, so a GPU would otherwise never give them plain launches.
stigmo_add_simulated_test(simulated.conformance.plain_worlds stigmo_conformance_tests 1 STIGMO_RESIDENT=0
                          GTEST_FILTER=WorldTest.*:RuleTest.*:NeighborsTest.*:EncounterTest.*-*Header*)

if(STIGMO_HAS_CUDA)
  add_subdirectory(simulated_driver)
  stigmo_add_test_program(driver_contract)
  stigmo_add_kernels(stigmo_driver_contract_tests driver_contract/contract.cu)
  target_link_libraries(stigmo_driver_contract_tests PRIVATE stigmo_cuda_headers ${CMAKE_DL_LIBS})
  gtest_discover_tests(stigmo_driver_contract_tests DISCOVERY_MODE PRE_TEST TEST_FILTER Driver.* TEST_PREFIX real.)
  stigmo_add_simulated_test(simulated.driver_contract stigmo_driver_contract_tests 1)
endif()

stigmo_add_test_program(integration)
stigmo_add_test_program(threaded WITHOUT_MODELS) # so that the build for TSan is shorter
foreach(suite integration threaded)
  target_link_libraries(stigmo_${suite}_tests PRIVATE ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:stigmo_cuda_headers>)
  stigmo_add_hardware_test(cpu.${suite} stigmo_${suite}_tests cpu,cpu,cpu)
endforeach()
stigmo_add_hardware_test(real.integration.every_card stigmo_integration_tests cuda)
stigmo_add_hardware_test(real.integration.one_card stigmo_integration_tests cuda:0,cuda:0,cuda:0)
foreach(devices 1 2 3 8)
  stigmo_add_simulated_test(simulated.integration.${devices} stigmo_integration_tests ${devices}
                            GTEST_FILTER=-*Simulated.* SIMULATED_CUDA_SEED=${devices})
endforeach()
stigmo_add_simulated_test(simulated.integration.faults stigmo_integration_tests 2 GTEST_FILTER=*Simulated.*)
stigmo_add_simulated_test(simulated.threaded stigmo_threaded_tests 2 STIGMO_DEVICES=cuda,cuda:0,cpu)
set_property(TEST cpu.threaded APPEND PROPERTY LABELS threaded)
if(STIGMO_HAS_CUDA)
  set_property(TEST simulated.threaded APPEND PROPERTY LABELS threaded)
endif()

# Model files, and the command as a process.
stigmo_add_test_program(command)
add_dependencies(stigmo_command_tests stigmo_command)
target_link_libraries(stigmo_command_tests PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(stigmo_command_tests PRIVATE STIGMO_COMMAND="$<TARGET_FILE:stigmo_command>")
gtest_discover_tests(stigmo_command_tests DISCOVERY_MODE PRE_TEST)
if(NOT STIGMO_SANITIZE) # sanitizers need terabytes of address space
  add_test(NAME command.limits COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/command/limits_test.py
           $<TARGET_FILE:stigmo_command> ${simulated_driver})
endif()

if(STIGMO_HAS_CUDA)
  set(driver STIGMO_CUDA_DRIVER=${simulated_driver})
  add_test(NAME simulated.verify.passes COMMAND stigmo_command verify --devices cuda,cpu)
  add_test(NAME simulated.verify.names_a_fault COMMAND stigmo_command verify --devices cuda)
  set_tests_properties(simulated.verify.passes PROPERTIES LABELS simulated
                       ENVIRONMENT "${driver};SIMULATED_CUDA_DEVICES=2")
  set_tests_properties(simulated.verify.names_a_fault PROPERTIES LABELS simulated
                       ENVIRONMENT "${driver};SIMULATED_CUDA_FAULT_LAUNCH=1"
                       PASS_REGULAR_EXPRESSION "FAILED.*ILLEGAL_ADDRESS")
endif()

# Random models, on every layout. The simulated driver is slow, so each of its runs takes a part of the tests.
stigmo_add_test_program(release)
target_link_libraries(stigmo_release_tests PRIVATE ${CMAKE_DL_LIBS})
stigmo_add_hardware_test(cpu.random_models stigmo_release_tests cpu,cpu,cpu)
stigmo_add_hardware_test(real.random_models stigmo_release_tests cuda:0,cuda,cpu)
stigmo_add_simulated_test(simulated.random_models stigmo_release_tests 2 GTEST_FILTER=*Batch:*Strips:*Resident*)
stigmo_add_simulated_test(simulated.random_models.plain_worlds stigmo_release_tests 1 STIGMO_RESIDENT=0
                          GTEST_FILTER=*Whole:*Resident*)

stigmo_add_test_program(split)
target_link_libraries(stigmo_split_tests PRIVATE ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:stigmo_mpi>)
stigmo_add_hardware_test(cpu.split.2 stigmo_split_tests cpu,cpu)
stigmo_add_hardware_test(cpu.split.3 stigmo_split_tests cpu,cpu,cpu)
stigmo_add_hardware_test(cpu.split.7 stigmo_split_tests cpu,cpu,cpu,cpu,cpu,cpu,cpu)
stigmo_add_hardware_test(real.split.every_card_and_cpu stigmo_split_tests cuda,cpu)
stigmo_add_hardware_test(real.split.one_card stigmo_split_tests cuda:0,cuda:0,cuda:0)
stigmo_add_simulated_test(simulated.split.2 stigmo_split_tests 2)
stigmo_add_simulated_test(simulated.split.3_without_peers stigmo_split_tests 3 GTEST_FILTER=-*Simulated.*
                          SIMULATED_CUDA_PEER_ACCESS=0 SIMULATED_CUDA_SEED=3)
stigmo_add_simulated_test(simulated.split.7_with_cpu stigmo_split_tests 6 GTEST_FILTER=-*Simulated.*
                          STIGMO_DEVICES=cuda,cpu SIMULATED_CUDA_SEED=7)

if(STIGMO_HAS_MPI)
  # Open MPI's settings: shared memory alone, on however few cores, as any user.
  set(mpi_settings OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
      OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated OMPI_MCA_rmaps_base_oversubscribe=1
      OMPI_MCA_hwloc_base_binding_policy=none OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
  set(STIGMO_MPI_TEST_SETTINGS ${mpi_settings} STIGMO_MPIEXEC=${MPIEXEC_EXECUTABLE} PARENT_SCOPE)
  # Two of Open MPI's launchers that start or end together can collide over their shared temporary folder.
  set(mpi_properties LABELS mpi TIMEOUT 600 RESOURCE_LOCK mpi)
  # Runs a command on several ranks. Further arguments are VARIABLE=value.
  function(stigmo_add_mpi_test name ranks command)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${command})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${mpi_settings};${ARGN}" ${mpi_properties})
  endfunction()
  set(suite $<TARGET_FILE:stigmo_split_tests> --gtest_brief=1 --gtest_filter=-*Simulated.*)
  add_test(NAME mpi.command COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/split/command_test.sh
           $<TARGET_FILE:stigmo_command> ${PROJECT_SOURCE_DIR}/config/models ${MPIEXEC_EXECUTABLE} ${simulated_driver})
  add_test(NAME mpi.memory COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/split/memory_test.py
           $<TARGET_FILE:stigmo_command> ${MPIEXEC_EXECUTABLE})
  set_tests_properties(mpi.command mpi.memory PROPERTIES ENVIRONMENT "${mpi_settings}" ${mpi_properties})
  add_subdirectory(stored)
  stigmo_add_mpi_test(mpi.split.3 3 "${suite}" STIGMO_DEVICES=cpu)
  stigmo_add_mpi_test(mpi.split.2_of_2_engines 2 "${suite}" STIGMO_DEVICES=cpu,cpu)
  if(STIGMO_HAS_CUDA)
    stigmo_add_mpi_test(mpi.split.2_simulated 2 "${suite}" STIGMO_DEVICES=cuda SIMULATED_CUDA_DEVICES=3
                        STIGMO_CUDA_DRIVER=$<TARGET_FILE:stigmo_simulated_driver>)
  endif()
endif()
