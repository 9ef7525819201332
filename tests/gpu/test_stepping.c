/* Simulations on a GPU, against the interpreter. */
#include <string.h>

#include "support/gpu.h"
#include "support/simulations.h"

static void count_warnings(void *count, plx_severity severity, const char *message) {
    *(int *)count += severity == PLX_WARNING && strstr(message, "callbacks run on the CPU");
}

static void random_graphs_step_as_on_the_interpreter(void **state) {
    (void)state;
    const char *device = gpu_under_test();
    for (uint64_t seed = 0; seed < (under_oclgrind() ? 2 : 6); seed++) {
        size_t n_units = under_oclgrind() ? 16 : 20 + 70 * seed;
        plx_simulation *want = random_simulation(seed, n_units, "reference", 1),
                       *got = random_simulation(seed, n_units, "reference", 1);
        int n_warnings = 0;
        plx_simulation_options options = {sizeof options, device, 1, {count_warnings, &n_warnings}};
        for (uint64_t steps = 1; steps <= 3; steps++) {
            if (steps == 2) assert_ok(plx_simulation_set_options(got, &options, &err));
            assert_ok(plx_simulation_step(want, steps, &err));
            assert_ok(plx_simulation_step(got, steps, &err));
            assert_same_state(got, want, 1e-4);
        }
        assert_int_equal(n_warnings, seed % 3 == 0);
        assert_ok(plx_simulation_set_schedule(
            got, &(plx_schedule){sizeof(plx_schedule), .order = PLX_FAIR}, &err));
        assert_fails(plx_simulation_step(got, 1, &err), PLX_ERR_UNSUPPORTED, "need the cpu");
        plx_simulation_destroy(want);
        plx_simulation_destroy(got);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_graphs_step_as_on_the_interpreter)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
