#include "support/machines.h"

#include "backend/gibbs/gibbs.h"

static void halve(void *context, float *values, size_t count) {
    (void)context;
    for (size_t i = 0; i < count; i++) values[i] /= 2;
}

static plx_gibbs *draw_machine(const char *device, plx_machine m, unsigned number,
                               plx_arena *arena) {
    static const plx_collectives peers = {.sum_floats = halve};
    plx_random random = plx_random_start(number, PLX_DRAW_CHECKS, 0);
    size_t n_weights = plx_machine_weights(&m), n_biases = plx_machine_biases(&m);
    float *base = plx_arena_alloc(arena, n_biases, sizeof(float));
    m.weights = plx_arena_alloc(arena, n_weights, sizeof(float));
    m.biases = plx_arena_alloc(arena, n_biases, sizeof(float));
    m.velocity = number % 2 ? plx_arena_alloc(arena, n_weights + n_biases, sizeof(float)) : NULL;
    m.base = base, m.peers = number % 7 == 1 ? &peers : NULL;
    for (size_t i = 0; i < m.n_visible; i++) {
        m.biases[i] = plx_random_signed(&random), base[i] = plx_random_signed(&random);
        for (size_t j = 0; j < m.n_hidden; j++)
            m.weights[plx_panel_index(m.n_visible, i, j)] = plx_random_signed(&random) / 3;
    }
    for (size_t j = 0; j < m.n_hidden; j++)
        m.biases[plx_padded(m.n_visible) + j] = plx_random_signed(&random);
    plx_gibbs *gibbs;
    assert_ok(plx_gibbs_create(&gibbs, device, &m, NULL, &err));
    return gibbs;
}

static void step_both(plx_gibbs *both[2], plx_half_step step, float *rows[2]) {
    size_t count = step.n_rows * plx_layer_width(&both[0]->machine, step.to);
    for (int side = 0; side < 2; side++) both[side]->ops->half_step(both[side], &step);
    for (int states = 0; states <= (step.draws && plx_is_hidden(step.to)); states++) {
        for (int side = 0; side < 2; side++)
            assert_ok(
                both[side]->ops->get(both[side], step.to, states, rows[side], step.n_rows, &err));
        for (size_t i = 0; i < count; i++) assert_near(rows[0][i], rows[1][i], 2e-5);
    }
}

void assert_machines_agree(const char *device, size_t n_visible, size_t n_hidden, size_t n_rows,
                           unsigned number) {
    plx_arena arena = {0};
    plx_machine shape = {n_visible,
                         n_hidden,
                         n_rows,
                         .is_gaussian = number % 5 == 4,
                         .learns = true,
                         .sigmoid = number % 4,
                         .seed = 0x123456789u * number};
    plx_gibbs *both[2] = {draw_machine(device, shape, number, &arena),
                          draw_machine("reference", shape, number, &arena)};
    float *rows[2];
    for (int side = 0; side < 2; side++)
        rows[side] = plx_arena_alloc(&arena, n_rows * (n_visible + n_hidden), sizeof(float));
    plx_random random = plx_random_start(number, PLX_DRAW_CHECKS, 1);
    size_t n_data = n_rows - n_rows / 3;
    for (uint64_t round = 0xfffffffe; round < 0x100000004; round += 3) {
        for (size_t i = 0; i < n_data * n_visible; i++)
            rows[0][i] = number % 3 == 2 ? fabsf(plx_random_signed(&random))
                                         : (float)plx_random_below(&random, 2);
        for (size_t i = 0; i < n_rows * n_hidden; i++)
            rows[1][i] = (float)plx_random_below(&random, 2);
        for (int side = 0; side < 2; side++) {
            both[side]->ops->put(both[side], PLX_DATA, rows[0], n_data);
            both[side]->ops->put(both[side], PLX_CHAIN_HIDDEN, rows[1], n_rows);
        }
        step_both(both,
                  (plx_half_step){PLX_DATA, PLX_DATA_HIDDEN, false, true, false, number % 2, 1,
                                  round, n_data, 0},
                  rows);
        step_both(both,
                  (plx_half_step){PLX_CHAIN_HIDDEN, PLX_CHAIN, true, true, false, PLX_KEEP_STATES,
                                  0.75f, round + 1, n_rows, number},
                  rows);
        step_both(both,
                  (plx_half_step){PLX_CHAIN, PLX_CHAIN_HIDDEN, false, true, false, number % 3, 0.5f,
                                  round + 2, n_rows, number},
                  rows);
        plx_contrast contrast = {n_data,
                                 n_rows,
                                 1.0f / n_data,
                                 1.0f / n_rows,
                                 {0.1f, number % 2 * 0.5f, 0.01f},
                                 {0.2f, number % 2 * 0.5f, 0}};
        for (int side = 0; side < 2; side++) both[side]->ops->learn(both[side], &contrast);
    }
    for (size_t i = 0; i < n_data * n_visible; i++) rows[0][i] = i % 3 ? NAN : 0.25f;
    for (int side = 0; side < 2; side++)
        both[side]->ops->put(both[side], PLX_DATA, rows[0], n_data);
    step_both(
        both,
        (plx_half_step){PLX_DATA_HIDDEN, PLX_CHAIN, .clamps = true, .gain = 1, .n_rows = n_data},
        rows);

    if (both[0]->ops->store) assert_ok(both[0]->ops->store(both[0], &err));
    const plx_machine *got = &both[0]->machine, *want = &both[1]->machine;
    for (size_t i = 0; i < plx_machine_weights(got); i++)
        assert_near(got->weights[i], want->weights[i], 1e-5);
    for (size_t i = 0; i < plx_machine_biases(got); i++)
        assert_near(got->biases[i], want->biases[i], 1e-5);
    plx_gibbs_destroy(both[0]), plx_gibbs_destroy(both[1]);
    plx_arena_free(&arena);
}
