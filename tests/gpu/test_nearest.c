#include "support/gpu.h"
#include "support/nearest.h"

static void the_device_finds_the_nearest_and_the_lowest_of_a_tie(void **state) {
    (void)state;
    check_search(gpu_under_test(), 19, 5, 3, 0);
}

static void other_shapes_are_searched_alike(void **state) {
    (void)state;
    const char *device = gpu_under_test();
    if (under_oclgrind()) skip();
    check_search(device, 1, 1, 2, 0);
    check_search(device, 67, 17, 130, 0);
    check_search(device, 200, 70, 65, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_finds_the_nearest_and_the_lowest_of_a_tie),
        cmocka_unit_test(other_shapes_are_searched_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
