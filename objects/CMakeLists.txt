stigmo_add_layer(objects)
target_link_libraries(stigmo_objects PUBLIC stigmo_scheduler PRIVATE ${stigmo_fmt} ZLIB::ZLIB PNG::PNG GIF::GIF TIFF::TIFF)
target_include_directories(stigmo_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

# Defines the function `name`, which gives the files, and those that the first includes, by their names in `folder`.
function(stigmo_embed name folder first)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_custom_command(
    OUTPUT ${source}
    COMMAND stigmo::pack ${first} ${source} --embed ${folder} ${ARGN}
    DEPENDS stigmo::pack
    DEPFILE ${source}.d
    COMMENT "Writing ${name}.cpp"
    VERBATIM)
  target_sources(stigmo_objects PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# The library carries what a rule needs, so that it can compile one wherever it is installed.
set(kernels ${PROJECT_SOURCE_DIR}/kernels)
stigmo_embed(embedded_headers ${kernels}/include ${kernels}/include/stigmo/kernels/detail/rules/loadable_pack.hpp)
file(GLOB translator CONFIGURE_DEPENDS ${kernels}/compiler/python/_stigmo_rules/*.py)
stigmo_embed(embedded_translator ${kernels}/compiler/python ${translator})
target_link_libraries(stigmo_objects PRIVATE stigmo_pack ${CMAKE_DL_LIBS})
