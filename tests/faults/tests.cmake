# The command and the examples under faults; see injector.c.
if(PLEXA_PYTHON AND NOT PLEXA_SANITIZE MATCHES "thread")
  add_library(injector MODULE ${CMAKE_CURRENT_LIST_DIR}/injector.c)
  target_link_libraries(injector PRIVATE ${CMAKE_DL_LIBS})
  # It runs before the sanitizers have started, so it is not instrumented itself.
  target_compile_options(injector PRIVATE -fno-sanitize=all -fno-builtin)
  if(PLEXA_SANITIZE)
    target_compile_definitions(injector PRIVATE UNDER_ASAN)
  endif()
  set(environment "PLEXA=$<TARGET_FILE:plexa_command>" "INJECTOR=$<TARGET_FILE:injector>"
                  "PLEXA_SANITIZE=${PLEXA_SANITIZE}")
  foreach(example xor hopfield_fibers)
    add_executable(faults.${example} ${PROJECT_SOURCE_DIR}/examples/${example}.c)
    target_link_libraries(faults.${example} PRIVATE plexa_static)
    string(TOUPPER ${example} variable)
    list(APPEND environment "${variable}=$<TARGET_FILE:faults.${example}>")
  endforeach()
  foreach(name memory disk limits)
    add_test(NAME faults.${name} COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                         ${CMAKE_CURRENT_LIST_DIR}/test_${name}.py)
    set_tests_properties(faults.${name} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
else()
  add_test(NAME faults COMMAND ${CMAKE_COMMAND} -E echo
           "Skipped: it needs PLEXA_PYTHON, and ThreadSanitizer allows no threads after a fork.")
  set_tests_properties(faults PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
