stigmo_add_layer(mpi)
add_library(stigmo::mpi ALIAS stigmo_mpi)
target_link_libraries(stigmo_mpi PUBLIC stigmo_scheduler MPI::MPI_CXX)
