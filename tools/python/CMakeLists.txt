# The Python package, which pip builds through pyproject.toml. With stigmo_ROOT it uses that installed Stigmo.
cmake_minimum_required(VERSION 3.23)
project(stigmo_python LANGUAGES NONE)

include(../../cmake/Packages.cmake)
stigmo_enable_cxx()
stigmo_find(Python 3.10 COMPONENTS Interpreter Development.Module)
if(stigmo_missing)
  include(../../cmake/Dependencies.cmake) # stops, with the whole list
endif()
find_package(nanobind CONFIG REQUIRED)

if(stigmo_ROOT)
  find_package(stigmo REQUIRED PATHS ${stigmo_ROOT} NO_DEFAULT_PATH)
else()
  set(STIGMO_BUILD_COMMAND ON)
  add_subdirectory(../.. stigmo EXCLUDE_FROM_ALL)
endif()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE stigmo::stigmo)
target_compile_definitions(_native PRIVATE STIGMO_VERSION="${SKBUILD_PROJECT_VERSION}")
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(_native stigmo::command)

# The time goes to the library, so more optimization here would only slow the build.
target_compile_options(_native PRIVATE -Wall -Wextra -Wno-missing-field-initializers -O1)
target_compile_options(nanobind-static PRIVATE -O1)
set_target_properties(_native PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

nanobind_add_stub(stub MODULE _native OUTPUT _native.pyi PYTHON_PATH $<TARGET_FILE_DIR:_native>
                  DEPENDS _native)

install(TARGETS _native DESTINATION stigmo)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_native.pyi DESTINATION stigmo)
install(DIRECTORY ${STIGMO_MODELS_DIR}/ DESTINATION stigmo/models)
install(PROGRAMS $<TARGET_FILE:stigmo::command> DESTINATION stigmo/bin)
install(FILES _stigmo_command.py DESTINATION .)
