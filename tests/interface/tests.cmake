# The two promises: the names that programs rely on, and the files that releases have stored.
if(NOT PLEXA_PYTHON OR PLEXA_SANITIZE)
  add_test(NAME interface COMMAND ${CMAKE_COMMAND} -E echo
                                  "Skipped: it needs PLEXA_PYTHON and a build without sanitizers")
  set_tests_properties(interface PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  return()
endif()
set(built "PLEXA=$<TARGET_FILE:plexa_command>" "PLEXA_LIBRARY=$<TARGET_FILE:plexa>"
          "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "CC=${CMAKE_C_COMPILER}")
add_test(NAME interface COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                ${CMAKE_CURRENT_LIST_DIR})
set_property(TEST interface PROPERTY ENVIRONMENT ${built})

set(run ${CMAKE_COMMAND} -E env ${built} ${PLEXA_PYTHON} -B)
add_custom_target(promise VERBATIM COMMAND ${run} ${CMAKE_CURRENT_LIST_DIR}/declarations.py
                                   COMMAND ${run} ${CMAKE_CURRENT_LIST_DIR}/promise.py)
add_dependencies(promise plexa_command plexa plexa_python)
