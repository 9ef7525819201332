# The manual: its samples, the names that it mentions, its generated reference and its length.
# C samples link the installed library.
if(NOT PLEXA_PYTHON OR PLEXA_SANITIZE)
  add_test(NAME docs COMMAND ${CMAKE_COMMAND} -E echo
                             "Skipped: it needs PLEXA_PYTHON and a build without sanitizers")
  set_tests_properties(docs PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  return()
endif()
foreach(name samples mentions reference length)
  add_pytest(docs.${name} ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py
             "PLEXA=$<TARGET_FILE:plexa_command>"
             "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
             "PLEXA_PREFIX=${CMAKE_CURRENT_BINARY_DIR}/installed"
             "PLEXA_LIBDIR=${CMAKE_INSTALL_LIBDIR}")
endforeach()
set_tests_properties(docs.samples PROPERTIES FIXTURES_REQUIRED "installed;r_installed")
