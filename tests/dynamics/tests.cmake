add_executable(example_hopfield_fibers ${PROJECT_SOURCE_DIR}/examples/hopfield_fibers.c)
target_link_libraries(example_hopfield_fibers PRIVATE plexa_static)
add_test(NAME examples.hopfield_fibers COMMAND example_hopfield_fibers)
set_tests_properties(examples.hopfield_fibers PROPERTIES
    PASS_REGULAR_EXPRESSION "^\\+\\+--\\+-\\+- after 2 steps"
    FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
