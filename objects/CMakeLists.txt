stigmo_add_layer(objects)
target_link_libraries(stigmo_objects PUBLIC stigmo_scheduler PRIVATE ${stigmo_fmt} ZLIB::ZLIB PNG::PNG GIF::GIF TIFF::TIFF)
target_include_directories(stigmo_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

# The library carries the headers that a rule needs, so that it can compile one wherever it is installed.
set(headers ${PROJECT_SOURCE_DIR}/kernels/include)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_headers.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND stigmo::pack ${headers}/stigmo/kernels/detail/rules/loadable_pack.hpp ${embedded} --embed ${headers}
  DEPENDS stigmo::pack
  DEPFILE ${embedded}.d
  COMMENT "Embedding the headers for rules"
  VERBATIM)
target_sources(stigmo_objects PRIVATE ${embedded})
target_link_libraries(stigmo_objects PRIVATE stigmo_pack ${CMAKE_DL_LIBS})
