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

file(GLOB others CONFIGURE_DEPENDS */tests.cmake)
foreach(script ${others})
  include(${script})
endforeach()
