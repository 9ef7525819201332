# FANN's own library is the reference for its files.
find_library(FLOATFANN_LIBRARY floatfann)
if(FLOATFANN_LIBRARY)
  add_executable(fann.peer ${CMAKE_CURRENT_LIST_DIR}/peer.c)
  target_link_libraries(fann.peer PRIVATE test_support ${FLOATFANN_LIBRARY})
  add_test(NAME fann.peer COMMAND fann.peer)
  set_tests_properties(fann.peer PROPERTIES ENVIRONMENT
                       LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/leaks.txt)
else()
  add_test(NAME fann.peer COMMAND ${CMAKE_COMMAND} -E echo "Skipped: libfann is not installed.")
  set_tests_properties(fann.peer PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
