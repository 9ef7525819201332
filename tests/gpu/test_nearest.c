#include "support/gpu.h"
#include "support/nearest.h"

static void the_device_finds_the_nearest_and_the_lowest_of_a_tie(void **state) {
    (void)state;
    const char *device = gpu_under_test();
    check_search(device, 19, 5, 3, 0);
    if (under_oclgrind()) return;
    check_search(device, 1, 1, 2, 0);
    check_search(device, 67, 17, 130, 0);
    check_search(device, 200, 70, 65, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_finds_the_nearest_and_the_lowest_of_a_tie)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
