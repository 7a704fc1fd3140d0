stigmo_add_layer(config)
target_link_libraries(stigmo_config PUBLIC stigmo_objects
                      PRIVATE ${stigmo_fmt} tomlplusplus::tomlplusplus $<BUILD_INTERFACE:Boost::headers>
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
foreach(name IN LISTS plain_libraries)
  target_include_directories(stigmo_config SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_link_libraries(stigmo_config PRIVATE ${${name}_LIBRARY})
endforeach()
stigmo_add_kernels(stigmo_config include/stigmo/config/rules/all.hpp)
