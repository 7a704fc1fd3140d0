stigmo_add_layer(engine)
target_link_libraries(stigmo_engine PUBLIC stigmo_kernels Threads::Threads
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                              $<BUILD_INTERFACE:spdlog::spdlog_header_only> ${stigmo_fmt} ${CMAKE_DL_LIBS})
# It renames spdlog's namespace. Logging is rare, and optimizing spdlog would only slow the build.
set_source_files_properties(src/executor/log.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Without this, a prefetch for writing becomes one for reading. Processors that lack the instruction ignore it.
  target_compile_options(stigmo_engine PRIVATE -mprfchw)
endif()
if(STIGMO_HAS_CUDA)
  target_link_libraries(stigmo_engine PRIVATE $<BUILD_INTERFACE:stigmo_cuda_headers>)
endif()
