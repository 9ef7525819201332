if(NOT TARGET plexa-mpi OR NOT MPIEXEC_EXECUTABLE OR NOT PLEXA_PYTHON OR PLEXA_SANITIZE MATCHES thread)
  add_test(NAME cluster COMMAND ${CMAKE_COMMAND} -E echo
           "Skipped: it needs Open MPI and PLEXA_PYTHON, and MPI is not built for ThreadSanitizer.")
  set_tests_properties(cluster PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()
add_executable(cluster.ranks ${CMAKE_CURRENT_LIST_DIR}/ranks.c)
target_link_libraries(cluster.ranks PRIVATE test_support MPI::MPI_C)
add_test(NAME cluster COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_LIST_DIR})
# Open MPI frees little of what it takes.
set_property(TEST cluster PROPERTY ENVIRONMENT PLEXA=$<TARGET_FILE:plexa_command>
             PLEXA_RANKS=$<TARGET_FILE:cluster.ranks> PLEXA_MPI_MODULE=$<TARGET_FILE:plexa-mpi>
             PLEXA_SANITIZE=${PLEXA_SANITIZE} MPIRUN=${MPIEXEC_EXECUTABLE} ASAN_OPTIONS=detect_leaks=0)
