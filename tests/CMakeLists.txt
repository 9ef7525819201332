# Each FOLDER/test_NAME.c is a cmocka program, linked with all of support/. A folder with other
# kinds of test registers them in its own tests.cmake.
plexa_need(CMocka cmocka.h cmocka libcmocka-dev)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PUBLIC TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC plexa_static CMocka ${plexa_dependencies})

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${programs})
  string(REGEX REPLACE "(.*)/test_(.*)\\.c" "\\1.\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# Usage: add_pytest(NAME PATH ENVIRONMENT...). The tests that are marked optional become
# NAME.optional, so that the others show as passed where those are skipped.
function(add_pytest name path)
  set(command ${PLEXA_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${path})
  file(STRINGS ${path} marks REGEX "mark\\.optional")
  if(marks)
    add_test(NAME ${name}.optional COMMAND ${command} -m optional)
    set_property(TEST ${name}.optional PROPERTY ENVIRONMENT ${ARGN})
    list(APPEND command -m "not optional")
  endif()
  add_test(NAME ${name} COMMAND ${command})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${ARGN})
endfunction()

file(GLOB others CONFIGURE_DEPENDS */tests.cmake)
foreach(script ${others})
  include(${script})
endforeach()

# A test that skipped any of its parts, and failed none, exits with 77: see conftest.py and
# support/check.h.
get_property(all_tests DIRECTORY PROPERTY TESTS)
set_property(TEST ${all_tests} PROPERTY SKIP_RETURN_CODE 77)
set_property(TEST ${all_tests} APPEND PROPERTY ENVIRONMENT PLEXA_UNDER_CTEST=1)
