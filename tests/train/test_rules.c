/* Each rule against its published formula, worked in double precision on y = w x + b. */
#include <math.h>

#include "support/engine.h"

enum { COUNT = 4, EPOCHS = 12 };
static const float xs[COUNT] = {1, -0.5f, 2, 0.25f}, ts[COUNT] = {0.9f, -0.2f, 1.1f, 0.6f};

/* A weight with its state. g is the batch's summed gradient, downhill, and t counts from 1. */
typedef struct weight {
    double w, a, b;
} weight;
typedef void (*formula)(weight *x, double g, double m, int t);

static void sgd(weight *x, double g, double m, int t) { (void)t, x->w += 0.1 * g / m; }

static void momentum(weight *x, double g, double m, int t) {
    (void)t, x->w += x->a = 0.1 * g / m + 0.6 * x->a;
}

static void decay(weight *x, double g, double m, int t) {
    (void)t, x->w += 0.1 * g / m - 0.01 * x->w;
}

static void adam(weight *x, double g, double m, int t) {
    x->a = 0.9 * x->a + 0.1 * g / m;
    x->b = 0.999 * x->b + 0.001 * pow(g / m, 2);
    x->w += 0.05 * x->a / (1 - pow(0.9, t)) / (sqrt(x->b / (1 - pow(0.999, t))) + 1e-8);
}

static void quickprop(weight *x, double g, double m, int t) {
    double slope = (t > 1 ? 0.01 * x->w : 0) - 1.1 * g, q = 1.5 / 2.5, step = 0;
    (void)m;
    if (x->a == 0 || x->a * slope < 0) step = -0.02 * slope;
    if (x->a > 0) step += slope <= q * x->b ? 1.5 * x->a : x->a * slope / (x->b - slope);
    if (x->a < 0) step += slope >= q * x->b ? 1.5 * x->a : x->a * slope / (x->b - slope);
    x->w += x->a = step, x->b = slope;
}

static void rprop(weight *x, double g, double m, int t) {
    double slope = 0.01 * x->w - g;
    (void)m;
    if (t == 1) x->b = 0.1;
    if (x->a * slope > 0) {
        x->b *= 0.5, x->a = 0;
        return;
    }
    if (x->a * slope < 0) x->b = fmin(1.2 * x->b, 0.13);
    x->w += x->a = -copysign(x->b, slope);
}

static plx_net *line(plx_link *link) {
    plx_net *net;
    assert_ok(plx_net_create_layered(&net, (size_t[]){1, 1}, 2, NULL, "identity", &err));
    *link = plx_net_find_link(net, 0, 1);
    assert_ok(plx_net_set_weight(net, *link, -0.3f, &err));
    return net;
}

static void learn_line(const char *rule, const double *values, size_t n_values, const char *device,
                       uint64_t epochs, double *w, double *b) {
    plx_link link;
    plx_net *net = line(&link);
    plx_patterns *patterns;
    plx_patterns_spec spec = {sizeof spec, COUNT, 1, 1, .inputs = xs, .targets = ts};
    assert_ok(plx_patterns_create(&patterns, &spec, &err));
    plx_setting settings[4];
    for (size_t i = 0; i < n_values; i++) settings[i] = (plx_setting){NULL, values[i]};
    train_for(net,
              (plx_trainer_options){.rule = rule,
                                    .settings = settings,
                                    .n_settings = n_values,
                                    .in_order = true,
                                    .device = device},
              patterns, epochs);
    *w = *plx_param(&net->weights, (plx_address)(link - 1));
    *b = *plx_param(&net->weights, net->units[1].bias);
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
}

static void rules_follow_their_formulas(void **state) {
    static const struct {
        const char *rule;
        formula step;
        int batch, epochs;
        size_t n_values;
        double values[3];
    } cases[] = {{"Std_Backpropagation", sgd, 1, EPOCHS, 1, {0.1}},
                 {"BackpropBatch", sgd, COUNT, EPOCHS, 1, {0.1}},
                 {"BackpropChunk", sgd, 3, EPOCHS, 3, {0.1, 0, 3.7}},
                 {"BackpropMomentum", momentum, 1, EPOCHS, 2, {0.1, 0.6}},
                 {"BackpropWeightDecay", decay, 1, EPOCHS, 2, {0.1, 0.01}},
                 {"adam", adam, COUNT, EPOCHS, 1, {0.05}},
                 {"Quickprop", quickprop, COUNT, 6, 3, {0.02, 1.5, 0.01}},
                 {"Rprop", rprop, COUNT, EPOCHS, 3, {0.1, 0.13, 2}},
                 {"RpropMAP", rprop, COUNT, EPOCHS, 3, {0.1, 0.13, 2}}};
    (void)state;
    for (size_t c = 0; c < PLX_COUNT_OF(cases); c++) {
        weight w = {.w = -0.3}, b = {0};
        double gw = 0, gb = 0, got_w, got_b;
        for (int i = 0, m = 1, t = 1; i < cases[c].epochs * COUNT; i++, m++) {
            double error = ts[i % COUNT] - (w.w * xs[i % COUNT] + b.w);
            gw += error * xs[i % COUNT], gb += error;
            if (m < cases[c].batch && (i + 1) % COUNT) continue;
            cases[c].step(&w, gw, m, t), cases[c].step(&b, gb, m, t);
            gw = gb = 0, m = 0, t++;
        }
        for (int side = 0; side < 2; side++) {
            learn_line(cases[c].rule, cases[c].values, cases[c].n_values,
                       side ? "cpu" : "reference", (uint64_t)cases[c].epochs, &got_w, &got_b);
            assert_near(got_w, w.w, 1e-5);
            assert_near(got_b, b.w, 1e-5);
        }
    }
}

/* On a quadratic in two weights, conjugate gradients reach the least-squares line in two steps. */
static void scg_solves_least_squares(void **state) {
    double x = 0, t = 0, xx = 0, xt = 0, w, b;
    (void)state;
    for (int i = 0; i < COUNT; i++)
        x += xs[i], t += ts[i], xx += xs[i] * xs[i], xt += xs[i] * ts[i];
    double slope = (COUNT * xt - x * t) / (COUNT * xx - x * x);
    for (uint64_t epochs = 2; epochs < 100; epochs *= 20) {
        learn_line("SCG", (double[]){0.1}, 1, "cpu", epochs, &w, &b);
        assert_near(w, slope, 1e-4);
        assert_near(b, (t - slope * x) / COUNT, 1e-4);
    }
}

static void decay_removes_small_links_and_idle_units(void **state) {
    (void)state;
    plx_net *net;
    assert_ok(plx_net_create_layered(&net, (size_t[]){1, 2, 1}, 3, NULL, "identity", &err));
    const float weights[][3] = {{0, 1, 1}, {0, 2, 0.01f}, {1, 3, 1}, {2, 3, 3}};
    for (int i = 0; i < 4; i++) {
        plx_link link = plx_net_find_link(net, (plx_unit)weights[i][0], (plx_unit)weights[i][1]);
        assert_ok(plx_net_set_weight(net, link, weights[i][2], &err));
    }
    sample set = sample_for(net, 3, 1, false);
    plx_setting settings[] = {{"rate", 0}, {"decay", 0}, {"least", 0.1}};
    train_for(net, (plx_trainer_options){.rule = "decay", .settings = settings, .n_settings = 3},
              set.patterns, 2);
    assert_int_equal(net->n_units, 3);
    assert_int_equal(net->n_links, 2);
    assert_near(*plx_param(&net->weights, net->units[2].bias), 3 * 0.5, 1e-7);
    sample_free(&set);
    plx_net_destroy(net);
}

static void wrong_settings_are_named(void **state) {
    (void)state;
    plx_link link;
    plx_net *net = line(&link);
    plx_trainer *trainer = trainer_for(net, (plx_trainer_options){.rule = "sgd"});
    assert_fails(plx_trainer_set(trainer, &(plx_setting){"speed", 1}, 1, &err), PLX_ERR_ARGUMENT,
                 "it has rate, tolerance");
    assert_fails(plx_trainer_set(trainer, (plx_setting[]){{"rate", 7}, {"rate", NAN}}, 2, &err),
                 PLX_ERR_ARGUMENT, "rate");
    assert_near(plx_trainer_get_options(trainer)->settings[0].value, 0.05, 0);
    plx_trainer_destroy(trainer);
    plx_net_destroy(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(rules_follow_their_formulas),
                                       cmocka_unit_test(scg_solves_least_squares),
                                       cmocka_unit_test(decay_removes_small_links_and_idle_units),
                                       cmocka_unit_test(wrong_settings_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
