# Both tests read this build's objects. The guide's test also links them anew, with these libraries.
get_target_property(command_dependencies plexa_command LINK_LIBRARIES)
list(REMOVE_ITEM command_dependencies plexa_static)
set(link_flags -pthread)
foreach(library ${command_dependencies} ${plexa_dependencies})
  if(NOT TARGET ${library})
    string(APPEND link_flags " -l${library}")
  elseif(NOT library STREQUAL "Threads::Threads")
    string(APPEND link_flags " '$<TARGET_FILE:${library}>'")
  endif()
endforeach()

foreach(part layers extending)
  if(PLEXA_PYTHON AND NOT PLEXA_SANITIZE)
    add_test(NAME architecture.${part} COMMAND ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider
                                               ${CMAKE_CURRENT_LIST_DIR}/test_${part}.py)
    set_property(TEST architecture.${part} PROPERTY ENVIRONMENT "PLEXA_BUILD=${PROJECT_BINARY_DIR}"
                 "CC=${CMAKE_C_COMPILER}" "LINK_FLAGS=${link_flags}")
  else()
    add_test(NAME architecture.${part} COMMAND ${CMAKE_COMMAND} -E echo
                                       "Skipped: it needs PLEXA_PYTHON and a build without sanitizers")
    set_tests_properties(architecture.${part} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  endif()
endforeach()
