stigmo_add_layer(objects)
target_link_libraries(stigmo_objects PUBLIC stigmo_scheduler PRIVATE fmt::fmt ZLIB::ZLIB PNG::PNG GIF::GIF)
target_include_directories(stigmo_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
