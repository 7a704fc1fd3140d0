stigmo_add_layer(config)
target_link_libraries(stigmo_config PUBLIC stigmo_objects PRIVATE ${stigmo_fmt} tomlplusplus::tomlplusplus)
stigmo_add_kernels(stigmo_config include/stigmo/config/rules/all.hpp)
