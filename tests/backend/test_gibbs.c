#include <stdlib.h>

#include "backend/gibbs/gibbs.h"
#include "kernels/cpu/net.h"
#include "support/machines.h"

static void every_instruction_set_matches_the_plain_loops(void **state) {
    (void)state;
    for (size_t i = 0; plx_kernels_at(i); i++) {
        setenv("PLEXA_ISA", plx_kernels_at(i)->isa, true);
        for (unsigned n = 0; n < 15; n++)
            assert_machines_agree("cpu", 1 + n * 29 % 130, 1 + n * 41 % 90, 2 + n * n * 7 % 210, n);
    }
    unsetenv("PLEXA_ISA");
}

/* The largest errors are known in closed form, or from the published figures. */
static void each_sigmoid_has_its_stated_error(void **state) {
    (void)state;
    static const double stated[] = {0, 0.0491, 0.0216, 7.4e-5};
    float weights[PLX_PANEL * PLX_PANEL] = {1}, zeros[2 * PLX_PANEL] = {0}, x[3001], y[3001];
    for (int i = 0; i < 3001; i++) x[i] = (float)(i - 1500) / 100;
    for (plx_sigmoid kind = 0; kind < PLX_NO_SIGMOID; kind++) {
        plx_machine m = {1, 1, 3001, weights, zeros, .base = zeros, .sigmoid = kind};
        plx_gibbs *gibbs;
        double worst = 0;
        assert_ok(plx_gibbs_create(&gibbs, "cpu", &m, NULL, &err));
        gibbs->ops->put(gibbs, PLX_DATA, x, 3001);
        gibbs->ops->half_step(
            gibbs, &(plx_half_step){PLX_DATA, PLX_DATA_HIDDEN, .gain = 1, .n_rows = 3001});
        assert_ok(gibbs->ops->get(gibbs, PLX_DATA_HIDDEN, false, y, 3001, &err));
        for (int i = 0; i < 3001; i++) {
            double error = fabs(y[i] - 1 / (1 + exp(-(double)x[i])));
            if (!(error <= worst)) worst = error;
        }
        assert_true(fabs(worst - stated[kind]) <= 0.02 * stated[kind] + 2e-7);
        plx_gibbs_destroy(gibbs);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_matches_the_plain_loops),
        cmocka_unit_test(each_sigmoid_has_its_stated_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
