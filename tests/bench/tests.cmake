# `plexa bench`, and the script that compares it with the peers.
if(PLEXA_PYTHON AND PLEXA_BENCH)
  add_test(NAME bench.python COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                     ${CMAKE_CURRENT_LIST_DIR})
  set_tests_properties(bench.python PROPERTIES ENVIRONMENT
                       "PLEXA_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/bench;PLEXA_SANITIZE=${PLEXA_SANITIZE}")
else()
  add_test(NAME bench.python COMMAND ${CMAKE_COMMAND} -E echo
                                     "Skipped: it needs PLEXA_PYTHON and PLEXA_BENCH")
  set_tests_properties(bench.python PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
