#include "support/gpu.h"
#include "support/machines.h"

static void steps_draw_and_learn_as_on_the_cpu(void **state) {
    (void)state;
    if (under_oclgrind()) assert_machines_agree(gpu_under_test(), 5, 3, 2, 3);
    for (unsigned n = 0; n < (under_oclgrind() ? 0 : 10); n++)
        assert_machines_agree(gpu_under_test(), 1 + n * 29 % 100, 1 + n * 41 % 90, 2 + n * 17 % 70,
                              n);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(steps_draw_and_learn_as_on_the_cpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
