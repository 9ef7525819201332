# The Python package, as it lies in the build. An interpreter cannot load a sanitized library.
file(GLOB python_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/test_*.py)
if(PLEXA_PYTHON AND NOT PLEXA_SANITIZE)
  foreach(path ${python_tests})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "python.\\1" name ${path})
    add_pytest(${name} ${path} "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
               "PLEXA=$<TARGET_FILE:plexa_command>" "CC=${CMAKE_C_COMPILER}")
  endforeach()
else()
  add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo
                               "Skipped: it needs PLEXA_PYTHON and a build without sanitizers")
  set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()
