add_executable(example_map ${PROJECT_SOURCE_DIR}/examples/map.c)
target_link_libraries(example_map PRIVATE plexa_static)
add_test(NAME examples.map COMMAND example_map ${PROJECT_SOURCE_DIR}/examples/penguins.csv)
set_tests_properties(examples.map PROPERTIES
    PASS_REGULAR_EXPRESSION "U-matrix\n(( +[0-9]\\.[0-9])+\n)+hits\n(( +[0-9]+)+\n)+$"
    FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")
