stigmo_add_layer(scheduler)
target_link_libraries(stigmo_scheduler PUBLIC stigmo_engine PRIVATE ${stigmo_fmt})

if(STIGMO_HAS_MPI)
  add_subdirectory(mpi)
endif()
