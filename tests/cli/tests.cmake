# The command is tested through pytest. PLEXA_PYTHON is an interpreter with pytest, numpy and
# safetensors; `make test` supplies one.
if(PLEXA_PYTHON)
  file(GLOB cli_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test_*.py)
  foreach(path ${cli_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "cli.\\1" name ${path})
    add_pytest(${name} ${path} "PLEXA=$<TARGET_FILE:plexa_command>" "PLEXA_SANITIZE=${PLEXA_SANITIZE}")
  endforeach()
else()
  add_test(NAME cli COMMAND ${CMAKE_COMMAND} -E echo "Skipped: PLEXA_PYTHON is not set.")
  set_tests_properties(cli PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()

add_test(NAME cli.installed_links
         COMMAND ${CMAKE_CURRENT_BINARY_DIR}/installed/${CMAKE_INSTALL_BINDIR}/batchman -h)
set_tests_properties(cli.installed_links PROPERTIES FIXTURES_REQUIRED installed
                     PASS_REGULAR_EXPRESSION "usage: plexa batch")
