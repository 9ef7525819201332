# The workbench is tested through pytest: its server over HTTP, and its page in Chromium.
if(PLEXA_PYTHON)
  foreach(part server evaluating page pointer steps keyboard)
    add_test(NAME workbench.${part} COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                            ${CMAKE_CURRENT_LIST_DIR}/test_${part}.py)
    set_property(TEST workbench.${part} APPEND PROPERTY ENVIRONMENT
                 "PLEXA=$<TARGET_FILE:plexa_command>" "PLEXA_SANITIZE=${PLEXA_SANITIZE}")
  endforeach()
else()
  add_test(NAME workbench COMMAND ${CMAKE_COMMAND} -E echo "Skipped: PLEXA_PYTHON is not set.")
  set_tests_properties(workbench PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
