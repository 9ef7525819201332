#include "support/simulations.h"

#include <math.h>

#include "math/philox.h"

#define ONE_OF(list) (list)[plx_random_below(random, sizeof(list) / sizeof *(list))]

static void leak(void *context, plx_unit_call *call) {
    (void)context;
    call->potential = 0.5f * call->potential + 0.25f * call->sum, call->state++;
    call->output = tanhf(call->potential + (call->n_sites ? call->sites[0] : 0));
}

static void average(void *context, plx_site_call *call) {
    (void)context;
    for (size_t i = 0; i < call->n_links; i++)
        call->value += call->signals[i] / (float)call->n_links;
}

static void learn(void *context, plx_link_call *call) {
    (void)context;
    call->weight += 0.01f * call->signal * call->target_output, call->data++;
}

void define_test_callbacks(plx_simulation *sim) {
    plx_callback callbacks[] = {{sizeof(plx_callback), "leak", .unit = leak},
                                {sizeof(plx_callback), "average", .site = average},
                                {sizeof(plx_callback), "learn", .link = learn}};
    for (size_t i = 0; i < 3; i++) assert_ok(plx_simulation_define(sim, &callbacks[i], &err));
}

/* The functions are continuous, so that rounding cannot part two devices. */
static void add_unit(plx_simulation *sim, plx_random *random) {
    static const char *const activations[] = {"tanh",
                                              "logistic",
                                              "signed-ramp",
                                              "sine",
                                              "identity",
                                              "rm",
                                              "product",
                                              "min-plus",
                                              "rbf-gaussian",
                                              "elliott",
                                              "uninhibited-logistic",
                                              "component"};
    static const char *const outputs[] = {"clip-11", "clip-01"};
    static const plx_role roles[] = {PLX_HIDDEN, PLX_HIDDEN, PLX_HIDDEN,  PLX_OUTPUT,
                                     PLX_DUAL,   PLX_INPUT,  PLX_CONSTANT};
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_unit u;
    spec.activation = ONE_OF(activations), spec.output = ONE_OF(outputs), spec.role = ONE_OF(roles);
    spec.bias = fabsf(plx_random_signed(random)), spec.initial = plx_random_signed(random);
    assert_ok(plx_net_add_units(plx_simulation_net(sim), 1, &spec, &u, &err));
    float input = plx_random_signed(random), is_clamped = plx_random_below(random, 10) == 0;
    if (u % 3 == 0) assert_ok(plx_simulation_write(sim, PLX_UNIT_INPUT, u, 1, &input, &err));
    assert_ok(plx_simulation_write(sim, PLX_UNIT_CLAMPED, u, 1, &is_clamped, &err));
}

static void add_links(plx_simulation *sim, plx_unit target, plx_site site, size_t count,
                      bool with_functions, plx_random *random) {
    static const char *const functions[] = {NULL, "rectify", "record", "delay", "change", "trace"};
    plx_net *net = plx_simulation_net(sim);
    for (size_t i = 0; i < count; i++) {
        plx_link link;
        plx_unit source = plx_random_below(random, (uint32_t)plx_net_unit_count(net));
        assert_ok(plx_net_add_link(net, source, target, site,
                                   plx_random_signed(random) / (float)count, &link, &err));
        if (with_functions)
            assert_ok(plx_simulation_attach(sim, PLX_ON_LINK, link, ONE_OF(functions), &err));
    }
}

plx_simulation *random_simulation(uint64_t seed, size_t n_units, const char *device,
                                  int64_t threads) {
    static const char *const sites[] = {"sum", "sum", "max", "min", "pi", "product"},
                             *const names[] = {"a", "Inhibit"};
    plx_random stream = plx_random_start(seed, PLX_DRAW_CHECKS, 0), *random = &stream;
    plx_simulation_options options = {
        .struct_size = sizeof options, .device = device, .threads = threads};
    plx_simulation *sim;
    assert_ok(plx_simulation_create(&sim, NULL, &options, &err));
    plx_net *net = plx_simulation_net(sim);
    for (size_t u = 0; u <= n_units; u++) add_unit(sim, random);
    for (plx_unit u = 0; u <= n_units; u++) {
        add_links(sim, u, 0, u == 1 ? 10 * n_units : plx_random_below(random, 9),
                  seed % 2 && u % 4 == 0, random);
        for (uint32_t left = u == 2 ? 2 : plx_random_below(random, 5) / 2; left; left--) {
            plx_site site;
            const char *name = ONE_OF(names);
            assert_ok(plx_net_add_site(net, u, name, ONE_OF(sites), &site, &err));
            add_links(sim, u, site, plx_random_below(random, 4), seed % 2 && u % 5 == 0, random);
        }
    }
    plx_wiring full = {sizeof full, .sources = {2, n_units / 2},
                       .targets = {(plx_unit)n_units / 3, n_units / 3},
                       .spread = 2 / (double)n_units};
    assert_ok(plx_net_wire(net, &full, &err));
    if (seed % 3 == 0) {
        define_test_callbacks(sim);
        assert_ok(plx_simulation_attach(sim, PLX_ON_UNIT, 2, "leak", &err));
        assert_ok(plx_simulation_attach(sim, PLX_ON_SITE, 1, "average", &err));
        assert_ok(plx_simulation_attach(sim, PLX_ON_LINK, 11, "learn", &err));
    }
    assert_ok(plx_net_remove_unit(net, (plx_unit)n_units / 2, &err));
    return sim;
}

static void assert_same(plx_simulation *got, plx_simulation *want, plx_quantity quantity,
                        uint64_t a, uint64_t b, double tolerance) {
    float x, y;
    assert_ok(plx_simulation_read(got, quantity, a, 1, &x, &err));
    assert_ok(plx_simulation_read(want, quantity, b, 1, &y, &err));
    assert_true(isfinite(y));
    assert_near(x, y, tolerance);
}

void assert_same_state(plx_simulation *got, plx_simulation *want, double tolerance) {
    const plx_net *ours = plx_simulation_net(got), *theirs = plx_simulation_net(want);
    assert_int_equal(plx_simulation_time(got), plx_simulation_time(want));
    for (plx_quantity quantity = 0; quantity <= PLX_UNIT_DATA; quantity++)
        for (size_t u = 0; u < plx_net_unit_count(theirs); u++)
            assert_same(got, want, quantity, u, u, tolerance);
    for (plx_link a = 0, b = 0; (b = plx_net_next_link(theirs, b));)
        assert_same(got, want, PLX_LINK_DATA, a = plx_net_next_link(ours, a), b, tolerance);
}
