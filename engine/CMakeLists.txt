stigmo_add_layer(engine)
target_link_libraries(stigmo_engine PUBLIC stigmo_kernels Threads::Threads
                      PRIVATE $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
                              fmt::fmt spdlog::spdlog ${CMAKE_DL_LIBS})
if(STIGMO_HAS_CUDA)
  target_link_libraries(stigmo_engine PRIVATE $<BUILD_INTERFACE:stigmo_cuda_headers>)
endif()
