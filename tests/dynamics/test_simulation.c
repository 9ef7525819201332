/* Simulations on the CPU against the interpreter, and through files. */
#include <stdlib.h>
#include <unistd.h>

#include "support/simulations.h"

static void set_order(plx_simulation *sim, plx_step_order order, double share, uint32_t limit) {
    assert_ok(plx_simulation_set_schedule(
        sim, &(plx_schedule){sizeof(plx_schedule), order, share, limit, 7}, &err));
}

static void step_both(plx_simulation *got, plx_simulation *want, double tolerance) {
    assert_ok(plx_simulation_step(want, 3, &err));
    assert_ok(plx_simulation_step(got, 3, &err));
    assert_same_state(got, want, tolerance);
}

static void random_graphs_step_as_on_the_interpreter(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 36; seed++) {
        setenv("PLEXA_ISA", (const char *[]){"portable", "avx2", "avx512"}[seed / 12], 1);
        plx_simulation *both[] = {random_simulation(seed, 12 + 7 * seed, "cpu", 2),
                                  random_simulation(seed, 12 + 7 * seed, "reference", 1)};
        for (plx_step_order turn = 0; turn < 5; turn++) {
            for (int i = 0; i < 2; i++) {
                plx_net *net = plx_simulation_net(both[i]);
                set_order(both[i], turn % 3, 0, 0);
                if (turn == 3) assert_ok(plx_net_remove_unit(net, 5, &err));
                if (turn >= 3)
                    assert_ok(plx_net_set_weight(net, plx_net_next_link(net, 0), 0.5f, &err));
            }
            step_both(both[0], both[1], 1e-4);
        }
        plx_simulation_destroy(both[0]);
        plx_simulation_destroy(both[1]);
    }
    unsetenv("PLEXA_ISA");
}

static void threads_change_no_bit(void **state) {
    (void)state;
    plx_simulation *one = random_simulation(1, 2500, "cpu", 1),
                   *many = random_simulation(1, 2500, "cpu", 3);
    step_both(many, one, 0);
    plx_simulation_destroy(one);
    plx_simulation_destroy(many);
}

static void sources_may_lie_further_apart_than_16_bits(void **state) {
    (void)state;
    static const plx_unit sources[] = {131071, 0, 65535};
    plx_simulation *sim;
    float sum;
    assert_ok(plx_simulation_create(&sim, NULL, NULL, &err));
    plx_net *net = plx_simulation_net(sim);
    assert_ok(plx_net_add_units(
        net, 131072, &(plx_unit_spec){sizeof(plx_unit_spec), .activation = "sum"}, NULL, &err));
    for (int i = 0; i < 3; i++) {
        assert_ok(plx_net_add_link(net, sources[i], 1, 0, 2, NULL, &err));
        assert_ok(plx_simulation_write(sim, PLX_UNIT_OUTPUT, sources[i], 1,
                                       &(float){(float)(1 << i)}, &err));
    }
    assert_ok(plx_simulation_step(sim, 1, &err));
    assert_ok(plx_simulation_read(sim, PLX_UNIT_OUTPUT, 1, 1, &sum, &err));
    assert_near(sum, 14, 0);
    plx_simulation_destroy(sim);
}

static void a_file_carries_the_whole_state(void **state) {
    (void)state;
    char path[] = "/tmp/plexa-simulation-XXXXXX";
    close(mkstemp(path));
    for (uint64_t seed = 0; seed < 6; seed++) {
        plx_simulation *sim = random_simulation(seed, 40, "reference", 1), *loaded;
        set_order(sim, seed / 2, 0.2, 3);
        assert_ok(plx_simulation_step(sim, 2, &err));
        assert_ok(plx_simulation_save(sim, path, &err));
        assert_ok(plx_simulation_load(&loaded, path, NULL, &err));
        assert_same_state(loaded, sim, 0);
        if (seed % 3 == 0)
            assert_fails(plx_simulation_step(loaded, 1, &err), PLX_ERR_UNSUPPORTED, "no callback");
        define_test_callbacks(loaded);
        step_both(loaded, sim, 1e-5);
        plx_simulation_destroy(sim);
        plx_simulation_destroy(loaded);
    }
    unlink(path);
}

/* The state counts updates; the data is the time of the last, and the potential the longest wait.
 */
static void note_update(void *context, plx_unit_call *call) {
    float wait = (float)call->time + 1 - call->data;
    assert_fails(plx_simulation_step(context, 1, &err), PLX_ERR_ARGUMENT, "must not call");
    if (wait > call->potential) call->potential = wait;
    call->state++, call->data = (float)call->time + 1;
}

static void fair_steps_keep_their_share_and_their_limit(void **state) {
    (void)state;
    enum { N = 20, STEPS = 1000 };
    plx_simulation *sim;
    float counts[N], waits[N];
    assert_ok(plx_simulation_create(&sim, NULL, NULL, &err));
    assert_ok(plx_net_add_units(plx_simulation_net(sim), N, NULL, NULL, &err));
    assert_ok(plx_simulation_define(
        sim, &(plx_callback){sizeof(plx_callback), "note", note_update, .context = sim}, &err));
    for (size_t u = 0; u < N; u++)
        assert_ok(plx_simulation_attach(sim, PLX_ON_UNIT, u, "note", &err));
    set_order(sim, PLX_FAIR, 0.25, 4);
    assert_ok(plx_simulation_step(sim, STEPS, &err));
    assert_ok(plx_simulation_read(sim, PLX_UNIT_STATE, 0, N, counts, &err));
    assert_ok(plx_simulation_read(sim, PLX_UNIT_POTENTIAL, 0, N, waits, &err));
    for (size_t u = 0; u < N; u++) {
        assert_near(waits[u], 4, 0);
        assert_near(counts[u], STEPS / (1 + 0.75 + 0.75 * 0.75 + 0.75 * 0.75 * 0.75), 0.1);
    }
    plx_simulation_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_step_as_on_the_interpreter),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(sources_may_lie_further_apart_than_16_bits),
        cmocka_unit_test(a_file_carries_the_whole_state),
        cmocka_unit_test(fair_steps_keep_their_share_and_their_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
