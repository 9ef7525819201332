/* Cascade correlation, pruning, and the rules that use noise. */
#include <math.h>
#include <string.h>

#include "plan/plan.h"
#include "support/engine.h"

enum { POINTS = 194 };

/* By the interpreter. It also gives the largest error. */
static double sse_of(const plx_net *net, const plx_patterns_spec *set, double *worst) {
    float *outputs =
        answers_of(net, (plx_runner_options){.device = "reference"}, set->inputs, set->count);
    double sum = 0, largest = 0;
    for (size_t i = 0; i < set->count * set->n_outputs; i++) {
        double error = fabsf(outputs[i] - set->targets[i]);
        sum += error * error, largest = error <= largest ? largest : error;
    }
    free(outputs);
    if (worst) *worst = largest;
    return sum;
}

/* Gives the number of hidden units. */
static size_t solve_spirals(plx_trainer_options options) {
    float inputs[2 * POINTS], targets[2 * POINTS] = {0};
    for (size_t i = 0; i < POINTS; i++) {
        double along = floor((double)i / 2), radius = (i % 2 ? -6.5 : 6.5) * (104 - along) / 104;
        inputs[2 * i] = (float)(radius * sin(along * M_PI / 16));
        inputs[2 * i + 1] = (float)(radius * cos(along * M_PI / 16));
        targets[2 * i + i % 2] = 1;
    }
    plx_patterns_spec set = {.struct_size = sizeof set,
                             .count = POINTS,
                             .n_inputs = 2,
                             .n_outputs = 2,
                             .inputs = inputs,
                             .targets = targets};
    plx_patterns *patterns;
    plx_net *net;
    double worst;
    assert_ok(plx_patterns_create(&patterns, &set, &err));
    assert_ok(plx_net_create_cascade(&net, 2, 2, NULL, &err));
    assert_ok(plx_net_randomize(net, options.seed, 1, &err));
    double reported = train_for(net, options, patterns, 40) * POINTS;
    assert_near(reported, sse_of(net, &set, &worst), 2e-3);
    if (!(worst <= 0.201))
        fail_msg("%s leaves an error of %g with %zu units", options.rule, worst, net->n_units);
    size_t n_hidden = net->n_units - 4;
    plx_patterns_destroy(patterns);
    plx_net_destroy(net);
    return n_hidden;
}

/* On unscaled inputs the median of only five seeds is too much a matter of luck. */
static void the_spirals_are_solved_with_few_units(void **state) {
    (void)state;
    size_t n_small = 0;
    for (uint64_t seed = 1; seed <= 11; seed++) {
        size_t n_hidden = solve_spirals((plx_trainer_options){.rule = "cascade", .seed = seed});
        assert_in_range(n_hidden, 1, seed <= 5 ? 16 : 20);
        n_small += n_hidden <= 13;
    }
    assert_true(n_small >= 6);
}

static void the_other_forms_solve_them_too(void **state) {
    static const plx_setting forms[] = {
        {"inner", 1}, {"prune", 1}, {"prune", 2}, {"activation", 3}};
    (void)state;
    for (size_t i = 0; i < PLX_COUNT_OF(forms); i++)
        solve_spirals((plx_trainer_options){.rule = "CC", .settings = forms + i, .n_settings = 1});
    assert_in_range(solve_spirals((plx_trainer_options){.rule = "TACOMA"}), 1, 100);
}

static plx_pruner *pruner_for(plx_net *net, const char *method) {
    plx_pruner *pruner;
    plx_pruner_options options = {.struct_size = sizeof options, .method = method, .ridge = 1e-9};
    assert_ok(plx_pruner_create(&pruner, net, &options, &err));
    return pruner;
}

static float *weight_of(plx_net *net, plx_link link) {
    return plx_param(&net->weights, (plx_address)(link - 1));
}

/* With one output, the method's diagonal is the Hessian's own. */
static void brain_damage_follows_the_second_differences(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){4, 5, 1, 0}, "tanh", "logistic");
    sample set = sample_for(net, 30, 2, false);
    plx_pruner *pruner = pruner_for(net, "obd");
    for (int round = 0; round < 8; round++) {
        plx_link cheapest = 0;
        double least = INFINITY, middle = sse_of(net, &set.spec, NULL);
        for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
            float *w = weight_of(net, link), kept = *w;
            double bend = -2 * middle;
            for (int side = -1; side <= 1; side += 2)
                *w = kept + 0.05f * (float)side, bend += sse_of(net, &set.spec, NULL);
            *w = kept;
            if (bend * kept * kept < least) least = bend * kept * kept, cheapest = link;
        }
        assert_ok(plx_pruner_remove(pruner, set.patterns, 1, &err));
        assert_fails(plx_net_set_weight(net, cheapest, 0, &err), PLX_ERR_ARGUMENT, "removed");
    }
    plx_pruner_destroy(pruner);
    sample_free(&set);
    plx_net_destroy(net);
}

/* A linear net's error is quadratic, so the other weights must end where it is flat. */
static void the_surgeon_leaves_a_linear_net_at_its_minimum(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){8, 2, 0}, NULL, "sum");
    sample set = sample_for(net, 30, 3, false);
    float *exact = answers_of(net, (plx_runner_options){0}, set.spec.inputs, 30);
    memcpy((float *)set.spec.targets, exact, 60 * sizeof *exact);
    plx_pruner *pruner = pruner_for(net, "obs");
    assert_ok(plx_pruner_remove(pruner, set.patterns, 7, &err));
    assert_int_equal(net->n_links, 9);
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        *weight_of(net, link) += 0.1f;
        double above = sse_of(net, &set.spec, NULL);
        *weight_of(net, link) -= 0.2f;
        assert_near(above, sse_of(net, &set.spec, NULL), 1e-5);
        *weight_of(net, link) += 0.1f;
    }
    free(exact);
    plx_pruner_destroy(pruner);
    sample_free(&set);
    plx_net_destroy(net);
}

static void each_method_can_be_undone_and_ends_with_a_message(void **state) {
    (void)state;
    for (size_t m = 0; plx_catalog_entry(PLX_PRUNING_METHODS, m); m++) {
        plx_net *net = layered_net((size_t[]){3, 4, 3, 2, 0}, "tanh", "softmax");
        sample set = sample_for(net, 10, 4, true);
        plx_pruner *pruner = pruner_for(net, plx_catalog_entry(PLX_PRUNING_METHODS, m)->name);
        double whole = sse_of(net, &set.spec, NULL);
        assert_ok(plx_pruner_remove(pruner, set.patterns, 3, &err));
        assert_true(net->n_links < 30);
        assert_ok(plx_pruner_undo(pruner, &err));
        assert_true(net->n_links == 30 && sse_of(net, &set.spec, NULL) == whole);
        while (net->n_links) assert_ok(plx_pruner_remove(pruner, set.patterns, 2, &err));
        assert_fails(plx_pruner_remove(pruner, set.patterns, 1, &err), PLX_ERR_LIMIT,
                     "nothing left to prune");
        assert_int_equal(net->n_units, 5);
        plx_pruner_destroy(pruner);
        sample_free(&set);
        plx_net_destroy(net);
    }
}

static void a_thin_net_compiles_to_sparse_blocks(void **state) {
    (void)state;
    plx_net *net = layered_net((size_t[]){100, 100, 100, 0}, "tanh", "logistic");
    sample set = sample_for(net, 1, 1, false);
    plx_pruner *pruner = pruner_for(net, "magnitude");
    for (int is_thin = 0; is_thin < 2; is_thin++) {
        plx_plan plan;
        assert_ok(plx_pruner_remove(pruner, set.patterns, 9000, &err));
        assert_ok(plx_plan_build(&plan, net, &(plx_plan_options){0}, &err));
        for (size_t n = 1; n < plan.n_stages; n++)
            assert_int_equal(plan.stages[n].products->kind, is_thin ? PLX_OP_SPARSE : PLX_OP_DENSE);
        plx_plan_free(&plan);
    }
    plx_pruner_destroy(pruner);
    sample_free(&set);
    plx_net_destroy(net);
}

static plx_net *after_rule(const char *rule, const double *values, size_t count, uint64_t epochs,
                           const char *hidden_name) {
    plx_net *net = layered_net((size_t[]){8, 3, 8, 0}, "logistic", "logistic");
    float code[64] = {0};
    plx_setting settings[5];
    for (size_t i = 0; i < 8; i++) code[9 * i] = 1;
    for (size_t i = 0; i < count; i++) settings[i] = (plx_setting){NULL, values[i]};
    plx_patterns_spec set = {.struct_size = sizeof set,
                             .count = 8,
                             .n_inputs = 8,
                             .n_outputs = 8,
                             .inputs = code,
                             .targets = code,
                             .groups = (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}};
    plx_patterns *patterns;
    assert_ok(plx_patterns_create(&patterns, &set, &err));
    net->units[8].name = hidden_name ? strdup(hidden_name) : NULL;
    if (epochs)
        train_for(net,
                  (plx_trainer_options){.rule = rule, .settings = settings, .n_settings = count},
                  patterns, epochs);
    net->units[0].initial = (float)sse_of(net, &set, NULL);
    plx_patterns_destroy(patterns);
    return net;
}

static void jogs_scale_the_weights_and_classes_gate_the_units(void **state) {
    (void)state;
    plx_net *start = after_rule(NULL, NULL, 0, 0, NULL);
    plx_net *nets[] = {after_rule("chunk", (double[]){2, 0, 3}, 3, 5, NULL),
                       after_rule("jog-chunk", (double[]){2, 0, 3, 0, 0}, 5, 5, NULL),
                       after_rule("class-jog-chunk", (double[]){2, 0, 3, 0, 0}, 5, 5, NULL),
                       after_rule("jog-chunk", (double[]){0, 0, 4, 0.1, 0.1}, 5, 1, NULL),
                       after_rule("class-jog-chunk", (double[]){2, 0, 0, 0, 0}, 5, 1, "class+0+2"),
                       after_rule("class-jog-chunk", (double[]){2, 0, 0, 0, 0}, 5, 1, "class-1")};
    assert_params_near(&nets[1]->weights, &nets[0]->weights, 1e-5);
    assert_params_near(&nets[2]->weights, &nets[0]->weights, 1e-5);
    for (plx_unit input = 0; input < 8; input++) {
        plx_link link = plx_net_find_link(start, input, 8);
        float first = *weight_of(start, link);
        assert_near(*weight_of(nets[3], link), 1.21 * first, 1e-6);
        assert_int_equal(*weight_of(nets[4], link) != first, input == 0 || input == 2);
        assert_int_equal(*weight_of(nets[5], link) != first, input != 1);
    }
    for (size_t i = 0; i < PLX_COUNT_OF(nets); i++) plx_net_destroy(nets[i]);
    plx_net_destroy(start);
}

/* SNNS 4.3 ends from 6.49 to 7.40, and from 0.14 to 0.36. */
static void searches_do_as_well_as_in_snns_on_the_encoder(void **state) {
    (void)state;
    plx_net *drawn = after_rule("Monte-Carlo", (double[]){-5, 5}, 2, 20000, NULL);
    plx_net *annealed = after_rule("Sim_Ann_SS", (double[]){-8, 8, 0.1, 0.9995}, 4, 20000, NULL);
    plx_net *won = after_rule("Sim_Ann_WTA", (double[]){-8, 8, 0, 1}, 4, 10000, NULL);
    assert_true(drawn->units[0].initial < 8 && annealed->units[0].initial < 1);
    for (size_t i = 0; i < 8; i++) {
        float code[8] = {0};
        code[i] = 1;
        float *outputs = answers_of(won, (plx_runner_options){0}, code, 1);
        for (size_t k = 0; k < 8; k++) assert_true(outputs[i] >= outputs[k] - 1e-6f);
        free(outputs);
    }
    plx_net_destroy(drawn), plx_net_destroy(annealed), plx_net_destroy(won);
}

/* When it is very hot every trial is kept, so the error reported is that of the net as it is left.
 */
static void annealing_by_margins_reports_wrong_winners_plus_margins(void **state) {
    (void)state;
    for (size_t n = 1; n <= 3; n += 2) {
        plx_net *net = layered_net((size_t[]){4, 3, n, 0}, "tanh", "logistic");
        sample set = sample_for(net, 50, n, false);
        plx_trainer_options hot = {
            .rule = "Sim_Ann_WWTA",
            .settings = (plx_setting[]){{NULL, -1}, {NULL, 1}, {NULL, 1e30}, {NULL, 1}},
            .n_settings = 4,
            .unguarded = true};
        double reported = 50 * train_for(net, hot, set.patterns, 9), want = 0;
        float *outputs =
            answers_of(net, (plx_runner_options){.device = "reference"}, set.spec.inputs, 50);
        for (size_t i = 0; i < 50; i++) {
            const float *o = outputs + i * n, *t = set.spec.targets + i * n;
            if (n == 1) {
                want += (*o > 0.5) == (*t > 0.5) ? fabsf(*t - *o) / 2 : 1;
                continue;
            }
            size_t k = t[0] > fmaxf(t[1], t[2]) ? 0 : t[1] > t[2] ? 1 : 2;
            float a = o[(k + 1) % 3], b = o[(k + 2) % 3];
            want += o[k] > fmaxf(a, b) ? o[k] - (a + b) / 2 : 1;
        }
        assert_near(reported, want, 1e-5);
        free(outputs), sample_free(&set), plx_net_destroy(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_spirals_are_solved_with_few_units),
        cmocka_unit_test(the_other_forms_solve_them_too),
        cmocka_unit_test(brain_damage_follows_the_second_differences),
        cmocka_unit_test(the_surgeon_leaves_a_linear_net_at_its_minimum),
        cmocka_unit_test(each_method_can_be_undone_and_ends_with_a_message),
        cmocka_unit_test(a_thin_net_compiles_to_sparse_blocks),
        cmocka_unit_test(jogs_scale_the_weights_and_classes_gate_the_units),
        cmocka_unit_test(annealing_by_margins_reports_wrong_winners_plus_margins),
        cmocka_unit_test(searches_do_as_well_as_in_snns_on_the_encoder)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
