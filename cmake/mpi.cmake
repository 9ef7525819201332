# MPI is a module of its own, which the library loads when a cluster is made.
include(GNUInstallDirs)
file(RELATIVE_PATH libraries_from_command /${CMAKE_INSTALL_BINDIR} /${CMAKE_INSTALL_LIBDIR})
set_source_files_properties(src/cluster/cluster.c PROPERTIES COMPILE_DEFINITIONS
                            "PLX_LIBRARIES_FROM_COMMAND=\"${libraries_from_command}\"")

option(PLEXA_MPI "Build the MPI module, if MPI is found" ON)
if(PLEXA_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(PLEXA_MPI AND MPI_C_FOUND)
  add_library(plexa-mpi MODULE src/cluster/mpi.module.c)
  target_include_directories(plexa-mpi PRIVATE include src)
  target_link_libraries(plexa-mpi PRIVATE MPI::MPI_C)
  add_dependencies(plexa_objects plexa-mpi)
  install(TARGETS plexa-mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
