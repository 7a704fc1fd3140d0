# Links libstigmo.so, as stigmo::shared, from the objects of the static libraries.
add_library(stigmo_shared SHARED)
add_library(stigmo::shared ALIAS stigmo_shared)

set(layers stigmo_kernels stigmo_engine stigmo_scheduler stigmo_objects stigmo_config)
set(archives "")
set(include_folders "")
foreach(layer IN LISTS layers)
  target_sources(stigmo_shared PRIVATE $<TARGET_OBJECTS:${layer}>)
  list(APPEND archives $<TARGET_FILE:${layer}>)
  get_target_property(folder ${layer} HEADER_DIRS)
  list(APPEND include_folders ${folder})
  target_include_directories(stigmo_shared INTERFACE $<BUILD_INTERFACE:${folder}>)
endforeach()
include(GNUInstallDirs)
target_include_directories(stigmo_shared INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(stigmo_shared PRIVATE stigmo_config) # for the libraries that the layers use
target_link_libraries(stigmo_shared INTERFACE Threads::Threads)
target_compile_features(stigmo_shared INTERFACE cxx_std_20)

set(exports ${PROJECT_BINARY_DIR}/stigmo.exports)
add_custom_command(
  OUTPUT ${exports}
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DARCHIVES=${archives}" "-DINCLUDE_FOLDERS=${include_folders}"
          -DOUTPUT=${exports} -P ${CMAKE_CURRENT_LIST_DIR}/WriteExports.cmake
  DEPENDS ${layers} ${CMAKE_CURRENT_LIST_DIR}/WriteExports.cmake
  COMMENT "Listing the symbols that libstigmo.so exports"
  VERBATIM)
target_sources(stigmo_shared PRIVATE ${exports})

# nodelete keeps the library loaded after the last dlclose, since its signal handlers and threads outlive that.
target_link_options(stigmo_shared PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete LINKER:--as-needed)
if(STIGMO_SANITIZE)
  target_link_options(stigmo_shared INTERFACE -fsanitize=${STIGMO_SANITIZE})
else()
  target_link_options(stigmo_shared PRIVATE LINKER:--no-undefined)
endif()

# The C++ binary interface may change with each minor version, so the SONAME does too.
set_target_properties(stigmo_shared PROPERTIES OUTPUT_NAME stigmo EXPORT_NAME shared LINKER_LANGUAGE CXX
                      LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT STIGMO_INSTALL)
  set_target_properties(stigmo_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
