/* Hopfield nets against plain sums, and against what is known of them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "math/philox.h"
#include "support/check.h"

static float *draw_signs(size_t count, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    float *signs = calloc(count, sizeof *signs);
    for (size_t i = 0; i < count; i++) signs[i] = plx_random_bits(&random) & 1 ? 1 : -1;
    return signs;
}

static plx_hopfield *make(plx_hopfield_spec spec) {
    plx_hopfield *net;
    spec.struct_size = sizeof spec;
    assert_ok(plx_hopfield_create(&net, &spec, &err));
    return net;
}

static plx_recall_result recall(plx_hopfield *net, float *state, plx_recall_options options) {
    plx_recall_result result;
    options.struct_size = sizeof options;
    assert_ok(plx_hopfield_recall(net, state, 1, &options, &result, &err));
    return result;
}

/* Small nets have many ties. With more patterns than units, the rows do the work. */
static void hebbian_steps_are_exact_on_each_instruction_set(void **state) {
    (void)state;
    static const size_t shapes[][2] = {{1, 1},  {5, 2},    {5, 9},   {64, 4},
                                       {65, 7}, {130, 40}, {70, 90}, {1100, 33}};
    for (const char *const *isa = (const char *const[]){"portable", "avx2", "avx512", NULL}; *isa;
         isa++)
        for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
            size_t n = shapes[k][0], count = shapes[k][1];
            float *patterns = draw_signs(n * count, k), *x = draw_signs(n, 99),
                  *want = draw_signs(n, 0);
            setenv("PLEXA_ISA", *isa, 1);
            plx_hopfield *net =
                make((plx_hopfield_spec){.n_units = n, .patterns = patterns, .n_patterns = count});
            for (int step = 0; step < 4; step++) {
                double overlaps[90] = {0};
                for (size_t i = 0; i < n * count; i++) overlaps[i / n] += patterns[i] * x[i % n];
                for (size_t t = 0; t < n; t++) {
                    double field = -(double)count * x[t];
                    for (size_t p = 0; p < count; p++) field += overlaps[p] * patterns[p * n + t];
                    want[t] = field > 0 ? 1 : field < 0 ? -1 : x[t];
                }
                recall(net, x, (plx_recall_options){.steps = 1});
                assert_memory_equal(x, want, n * sizeof *x);
            }
            plx_hopfield_destroy(net);
            free(patterns), free(x), free(want);
        }
    unsetenv("PLEXA_ISA");
}

static void storkey_weights_follow_the_published_rule(void **state) {
    (void)state;
    enum { N = 19, P = 5 };
    float *x = draw_signs(N * P, 1);
    double w[N][N] = {{0}}, h[N][N];
    for (const float *p = x; p < x + N * P; p += N) {
        memset(h, 0, sizeof h);
        for (int i = 0; i < N * N * N; i++) {
            int a = i / N / N, b = i / N % N, k = i % N;
            if (k != a && k != b) h[a][b] += w[a][k] * p[k];
        }
        for (int a = 0; a < N; a++)
            for (int b = 0; b < N; b++)
                if (a != b) w[a][b] += (p[a] * p[b] - p[a] * h[b][a] - h[a][b] * p[b]) / N;
    }
    plx_hopfield *net = make((plx_hopfield_spec){
        .n_units = N, .patterns = x, .n_patterns = P, .storage = PLX_STORE_STORKEY});
    for (size_t i = 0; i < N * N; i++)
        assert_near(plx_hopfield_weight(net, i / N, i % N), w[i / N][i % N], 1e-6);
    plx_hopfield_destroy(net);
    free(x);
}

static double energy_of(const plx_hopfield *net, const float *x, size_t n) {
    double energy = 0;
    for (size_t i = 0; i < n * n; i++)
        energy -= plx_hopfield_weight(net, i / n, i % n) * x[i / n] * x[i % n] / 2;
    return energy;
}

static void energy_never_rises_in_asynchronous_recall(void **state) {
    (void)state;
    enum { N = 90, P = 25 };
    float *patterns = draw_signs(N * P, 2);
    for (uint64_t seed = 0; seed < 60; seed++) {
        plx_hopfield *net = make((plx_hopfield_spec){
            .n_units = N, .patterns = patterns, .n_patterns = P, .storage = seed % 3});
        float *cue = draw_signs(N, 100 + seed), x[N];
        double last = energy_of(net, cue, N);
        plx_recall_result result = {PLX_STEP_LIMIT, 0};
        for (uint64_t steps = 1; result.outcome != PLX_SETTLED; steps++) {
            memcpy(x, cue, sizeof x);
            result = recall(
                net, x, (plx_recall_options){.asynchronous = true, .steps = steps, .seed = seed});
            double energy = energy_of(net, x, N);
            assert_true(steps < 50 &&
                        (result.outcome == PLX_SETTLED ? energy == last : energy < last));
            assert_near(plx_hopfield_energy(net, x), last = energy, 1e-5);
        }
        plx_hopfield_destroy(net);
        free(cue);
    }
    free(patterns);
}

/* The share of 40 stored patterns that recall leaves 95% right. */
static double share_held(size_t n, double load, plx_storage storage) {
    enum { TRIED = 40 };
    size_t count = (size_t)(load * (double)n), n_held = 0;
    float *patterns = draw_signs(n * count, 3), *x = draw_signs(n * TRIED, 3);
    plx_hopfield *net = make((plx_hopfield_spec){
        .n_units = n, .patterns = patterns, .n_patterns = count, .storage = storage});
    for (size_t p = 0; p < TRIED; p++) {
        size_t n_wrong = 0;
        recall(net, x + p * n, (plx_recall_options){.asynchronous = true});
        for (size_t i = p * n; i < (p + 1) * n; i++) n_wrong += x[i] != patterns[i];
        n_held += n_wrong < n / 20;
    }
    plx_hopfield_destroy(net);
    free(patterns), free(x);
    print_message("load %.2f: %zu of %d held\n", load, n_held, TRIED);
    return (double)n_held / TRIED;
}

static void hebbian_capacity_breaks_down_near_0_14(void **state) {
    (void)state;
    assert_true(share_held(1000, 0.11, PLX_STORE_HEBB) >= 0.9);
    assert_true(share_held(1000, 0.19, PLX_STORE_HEBB) < 0.25);
    assert_true(share_held(300, 0.25, PLX_STORE_STORKEY) > 0.95);
    assert_true(share_held(300, 0.7, PLX_STORE_PSEUDO_INVERSE) == 1);
}

static void recall_tells_why_it_stopped(void **state) {
    (void)state;
    plx_hopfield *rivals =
        make((plx_hopfield_spec){.n_units = 2, .weights = (float[]){0, -1, -1, 0}});
    plx_hopfield *chase =
        make((plx_hopfield_spec){.n_units = 2, .weights = (float[]){0, 1, -1, 0}});
    float x[] = {1, 1};
    plx_recall_result result = recall(rivals, x, (plx_recall_options){0});
    assert_true(result.outcome == PLX_TWO_CYCLE && result.steps == 2 && x[0] == 1 && x[1] == 1);
    assert_int_equal(recall(rivals, x, (plx_recall_options){.asynchronous = true}).outcome,
                     PLX_SETTLED);
    assert_true(x[0] == -x[1]);
    x[0] = -1, x[1] = NAN;
    assert_true(recall(rivals, x, (plx_recall_options){0}).steps == 1 && x[0] == -1 && x[1] == 1);
    result = recall(chase, x, (plx_recall_options){.steps = 7});
    assert_true(result.outcome == PLX_STEP_LIMIT && result.steps == 7);
    result = recall(chase, x, (plx_recall_options){.change = 4});
    assert_true(result.outcome == PLX_SETTLED && result.steps == 1);
    plx_hopfield_destroy(rivals);
    plx_hopfield_destroy(chase);
    plx_hopfield_spec bad = {sizeof bad, 1, .weights = (float[]){NAN}};
    assert_fails(plx_hopfield_create(&chase, &bad, &err), PLX_ERR_DATA, "finite");
}

/* Symmetric weights end in a two-cycle or settle; the others wander up to the limit. */
static void dataflow_and_barriers_give_what_one_thread_gives(void **state) {
    (void)state;
    enum { N = 650 };
    for (int is_symmetric = 0; is_symmetric < 2; is_symmetric++) {
        float *w = draw_signs(N * N, 4), *biases = draw_signs(N, 5), *want = draw_signs(N, 6);
        for (size_t i = 0; i < N * N; i++)
            w[i] = is_symmetric && i / N > i % N ? w[i % N * N + i / N] : w[i] * (float)(i % 7) / 3;
        plx_hopfield_spec spec = {.n_units = N, .weights = w, .biases = biases};
        plx_hopfield *alone = make(spec);
        spec.threads = 3;
        plx_hopfield *shared = make(spec);
        plx_recall_result wanted = recall(alone, want, (plx_recall_options){.steps = 300});
        assert_int_equal(wanted.outcome == PLX_STEP_LIMIT, !is_symmetric);
        for (int turn = 0; turn < 4; turn++) {
            float *x = draw_signs(N, 6);
            plx_recall_result got =
                recall(shared, x, (plx_recall_options){.steps = 300, .barriers = turn % 2});
            assert_true(got.outcome == wanted.outcome && got.steps == wanted.steps);
            assert_memory_equal(x, want, N * sizeof *x);
            free(x);
        }
        plx_hopfield_destroy(alone);
        plx_hopfield_destroy(shared);
        free(w), free(biases), free(want);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hebbian_steps_are_exact_on_each_instruction_set),
        cmocka_unit_test(storkey_weights_follow_the_published_rule),
        cmocka_unit_test(energy_never_rises_in_asynchronous_recall),
        cmocka_unit_test(hebbian_capacity_breaks_down_near_0_14),
        cmocka_unit_test(recall_tells_why_it_stopped),
        cmocka_unit_test(dataflow_and_barriers_give_what_one_thread_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
