# The C example, built here, and again as a project of its own against an installed Plexa.
add_executable(example_xor ${PROJECT_SOURCE_DIR}/examples/xor.c)
target_link_libraries(example_xor PRIVATE plexa)
add_test(NAME examples.xor COMMAND example_xor)

if(PLEXA_SANITIZE)
  set(example_flags -fsanitize=${PLEXA_SANITIZE})
endif()
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME examples.install
         COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME examples.installed_xor
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples
                 ${CMAKE_CURRENT_BINARY_DIR}/installed_xor --build-generator ${CMAKE_GENERATOR}
                 --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}
                 -DCMAKE_C_FLAGS=${example_flags}
                 --test-command xor)
set_tests_properties(examples.install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(examples.installed_xor PROPERTIES FIXTURES_REQUIRED installed)

set_tests_properties(examples.xor examples.installed_xor PROPERTIES
    PASS_REGULAR_EXPRESSION "0 xor 0 = 0\\.0\n0 xor 1 = 1\\.0\n1 xor 0 = 1\\.0\n1 xor 1 = 0\\.0\n"
    FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

add_executable(example_mackey_glass ${PROJECT_SOURCE_DIR}/examples/mackey_glass.c)
target_link_libraries(example_mackey_glass PRIVATE plexa m)
add_test(NAME examples.mackey_glass COMMAND example_mackey_glass)
