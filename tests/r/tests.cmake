# The R package, installed against this build's library. R cannot load a sanitized one.
find_program(RSCRIPT Rscript)
if(NOT RSCRIPT OR NOT R_HEADERS OR PLEXA_SANITIZE)
  add_test(NAME r COMMAND ${CMAKE_COMMAND} -E echo
                          "Skipped: it needs R and a build without sanitizers")
  set_tests_properties(r PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  return()
endif()
set_target_properties(plexa_machine plexa_r PROPERTIES EXCLUDE_FROM_ALL OFF)
add_test(NAME r.install COMMAND ${CMAKE_CURRENT_LIST_DIR}/install.sh ${PROJECT_BINARY_DIR})
set_tests_properties(r.install PROPERTIES FIXTURES_SETUP r_installed)
file(GLOB r_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test_*.R)
foreach(path ${r_tests})
  string(REGEX REPLACE ".*/test_(.*)\\.R" "r.\\1" name ${path})
  add_test(NAME ${name} COMMAND ${RSCRIPT} ${CMAKE_CURRENT_LIST_DIR}/run.R ${path})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED r_installed ENVIRONMENT
                       "R_LIBS=${PROJECT_BINARY_DIR}/r/library;PLEXA=$<TARGET_FILE:plexa_command>")
endforeach()
