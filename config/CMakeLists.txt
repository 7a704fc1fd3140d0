stigmo_add_layer(config)
target_link_libraries(stigmo_config PUBLIC stigmo_objects
                      PRIVATE ${stigmo_fmt} tomlplusplus::tomlplusplus $<BUILD_INTERFACE:Boost::headers>
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
foreach(name IN LISTS plain_libraries)
  target_include_directories(stigmo_config SYSTEM PRIVATE ${${name}_INCLUDE_DIR})
  target_link_libraries(stigmo_config PRIVATE ${${name}_LIBRARY})
endforeach()
stigmo_add_kernels(stigmo_config include/stigmo/config/rules/all.hpp)

# The live view's page is one string in the library, with its style and its scripts inside it.
set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/src/live/page)
file(GLOB page_files CONFIGURE_DEPENDS ${page_folder}/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
file(READ ${page_folder}/page.html page)
file(READ ${page_folder}/page.css STYLE)
set(SCRIPT "")
foreach(name elements connection picture map charts panels main)
  file(READ ${page_folder}/${name}.js part)
  string(APPEND SCRIPT "${part}")
endforeach()
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page.js CONTENT "@SCRIPT@" @ONLY) # for the linter
file(CONFIGURE OUTPUT live_page.cpp @ONLY CONTENT [[
namespace stigmo::detail {
extern const char* const live_page;
const char* const live_page = R"page(@page@)page";
}
]])
target_sources(stigmo_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/live_page.cpp)
# The server waits for the network, and optimizing Beast would only slow the build.
set_source_files_properties(src/live/server/server.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
