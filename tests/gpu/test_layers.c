/* Layer normalisation, dropout, gathers, embeddings, losses and clipping on a GPU. */
#include "support/gpu.h"
#include "support/layers.h"

static void on_seeds(void (*check)(const char *device, uint64_t seed), uint64_t n_seeds) {
    for (uint64_t seed = 0; seed < (under_oclgrind() ? 1 : n_seeds); seed++)
        check(gpu_under_test(), seed);
}

#define CASE(name, n_seeds)                                                                        \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        on_seeds(check_##name, n_seeds);                                                           \
    }
CASE(layer_norm, 6)
CASE(dropout, 3)
CASE(gather, 4)
CASE(embeddings, 4)
CASE(group_rates, 2)
CASE(losses, 7)
CASE(clipping, 2)

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(layer_norm),  cmocka_unit_test(dropout),
                                       cmocka_unit_test(gather),      cmocka_unit_test(embeddings),
                                       cmocka_unit_test(group_rates), cmocka_unit_test(losses),
                                       cmocka_unit_test(clipping)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
