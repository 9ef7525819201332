# `plexa bench`, and the script that compares it with the peers.
if(PLEXA_PYTHON AND PLEXA_BENCH)
  foreach(name command report)
    add_pytest(bench.${name} ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py
               "PLEXA_BUILD=${PROJECT_BINARY_DIR}" "PYTHONPATH=${PROJECT_SOURCE_DIR}/bench"
               "PLEXA_SANITIZE=${PLEXA_SANITIZE}")
  endforeach()
else()
  add_test(NAME bench COMMAND ${CMAKE_COMMAND} -E echo "Skipped: it needs PLEXA_PYTHON and PLEXA_BENCH")
  set_tests_properties(bench PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
