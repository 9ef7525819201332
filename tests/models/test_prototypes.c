/* Prototype models through the library. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "math/philox.h"
#include "models/model.h"
#include "support/check.h"

enum { ROWS = 90, WIDTH = 3 };
static float values[ROWS * WIDTH], bits[ROWS * WIDTH], classes[ROWS];

static plx_data *table(bool is_binary) {
    plx_random random = plx_random_start(5, PLX_DRAW_CHECKS, 0);
    plx_data *data;
    for (size_t i = 0; i < PLX_COUNT_OF(values); i++)
        values[i] = plx_random_signed(&random), bits[i] = values[i] > 0;
    for (size_t r = 0; r < ROWS; r++) classes[r] = values[r * WIDTH] * values[r * WIDTH + 1] > 0;
    plx_data_spec spec = {sizeof spec, ROWS, WIDTH, is_binary ? bits : values, NULL, 1, classes};
    assert_ok(plx_data_create(&data, &spec, &err));
    return data;
}

static bool stop_after_two(void *context, const plx_progress *progress) {
    (void)context;
    return progress->epoch != 2;
}

static void an_interrupted_fit_ends_with_the_same_answers(void **state) {
    (void)state;
    const char *kinds[] = {"som",  "cpn",  "lvq",    "rbf",       "rbf-dda",
                           "art1", "art2", "artmap", "fuzzy-art", "fuzzy-artmap"};
    for (size_t k = 0; k < PLX_COUNT_OF(kinds); k++) {
        plx_data *data = table(!strcmp(kinds[k], "art1") || !strcmp(kinds[k], "artmap"));
        static double answers[2][ROWS * 8];
        for (int stops = 0; stops < 2; stops++) {
            plx_model *model;
            plx_predictor *predictor;
            plx_fit_options fit = {sizeof fit, .epochs = 4,
                                   .progress = stops ? stop_after_two : NULL};
            assert_ok(plx_model_create(
                &model, data, &(plx_model_options){sizeof(plx_model_options), .kind = kinds[k]},
                &err));
            assert_fails(plx_predictor_create(&predictor, model, NULL, &err), PLX_ERR_ARGUMENT,
                         "not been trained");
            assert_ok(plx_model_fit(model, data, &fit, &err));
            assert_int_equal(plx_model_describe(model)->progress->outcome,
                             stops ? PLX_INTERRUPTED : PLX_FINISHED);
            fit.epochs = 2;
            if (stops) assert_ok(plx_model_fit(model, data, &fit, &err));
            assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
            assert_ok(plx_predictor_bind(predictor, data, &err));
            assert_ok(plx_predictor_run_bound(predictor, 0, ROWS, answers[stops], &err));
            plx_predictor_destroy(predictor);
            plx_model_destroy(model);
        }
        assert_memory_equal(answers[0], answers[1], sizeof answers[0]);
        plx_data_destroy(data);
    }
}

static void a_maps_numbers_follow_from_its_grid(void **state) {
    (void)state;
    plx_data *data = table(false);
    for (int shape = 0; shape < 4; shape++) {
        const plx_setting settings[] = {
            {"width", 5}, {"height", 4}, {"grid", shape & 1}, {"wrap", shape >> 1}};
        plx_model_options options = {sizeof options, "som", .scaling = PLX_SCALING_NONE,
                                     .settings = settings, .n_settings = 4};
        plx_model *model;
        plx_map *map;
        assert_ok(plx_model_create(&model, data, &options, &err));
        assert_ok(plx_model_fit(model, data, NULL, &err));
        assert_ok(plx_map_create(&map, model, shape % 3 ? data : NULL, &err));
        const plx_map_info *m = plx_map_describe(map);
        double hits = 0;
        for (size_t a = 0; a < 20; a++) {
            double sum = 0, count = 0;
            for (size_t b = 0; b < 20; b++) {
                double dx = m->x[a] - m->x[b], dy = m->y[a] - m->y[b], squares = 0;
                if (m->wraps) dx = remainder(dx, 5), dy = remainder(dy, 4 * m->y[5]);
                for (size_t i = 0; i < WIDTH; i++)
                    squares += pow(m->components[i * 20 + a] - m->components[i * 20 + b], 2);
                if (a != b && hypot(dx, dy) < 1.5) sum += sqrt(squares), count++;
            }
            if (m->wraps) assert_near(count, m->is_hexagonal ? 6 : 8, 0);
            assert_near(m->u_matrix[a], sum / count, 1e-5);
            hits += m->hits[a];
        }
        assert_near(hits, ROWS, 0);
        plx_map_destroy(map);
        plx_model_destroy(model);
    }
    plx_data_destroy(data);
}

static double half_error(const plx_net *net) {
    plx_runner *runner;
    float outputs[ROWS];
    double sum = 0;
    assert_ok(plx_runner_create(
        &runner, net, &(plx_runner_options){sizeof(plx_runner_options), .device = "reference"},
        &err));
    assert_ok(plx_runner_run(runner, values, ROWS, outputs, &err));
    plx_runner_destroy(runner);
    for (size_t r = 0; r < ROWS; r++) sum += pow((double)outputs[r] - classes[r], 2) / 2;
    return sum;
}

/* SNNS takes half the centres' gradient, so their rate is doubled here. */
static void radial_learning_follows_finite_differences(void **state) {
    (void)state;
    const char *bases[] = {"rbf-gaussian", "rbf-multiquadratic", "rbf-thin-plate"};
    plx_data_destroy(table(false));
    for (size_t b = 0; b < 3; b++) {
        plx_net *net;
        plx_prototypes *prototypes;
        float *at[32];
        double expected[32], error;
        size_t count = 0;
        assert_ok(
            plx_net_create_layered(&net, (size_t[]){WIDTH, 4, 1}, 3, bases[b], "logistic", &err));
        assert_ok(plx_net_randomize(net, 3, 0.5f, &err));
        for (plx_link link = 0; (link = plx_net_next_link(net, link));)
            at[count++] = plx_param(&net->weights, (plx_address)(link - 1));
        for (size_t u = WIDTH; u < net->n_units; u++)
            *(at[count++] = plx_param(&net->weights, net->units[u].bias)) = 0.7f;
        for (size_t i = 0; i < count; i++) {
            float old = *at[i];
            *at[i] = old + 0.004f;
            double above = half_error(net);
            *at[i] = old - 0.004f;
            expected[i] = old - (above - half_error(net)) / 0.008;
            *at[i] = old;
        }
        double before = half_error(net);
        plx_prototypes_call call = {
            sizeof call,   PLX_PROTOTYPES_LEARN, "RadialBasisLearning", (double[]){2, 1, 1}, 3,
            .count = ROWS, .inputs = values,     .targets = classes,    .error = &error};
        assert_ok(plx_prototypes_create(&prototypes, net, NULL, &err));
        assert_ok(plx_prototypes_run(prototypes, &call, &err));
        assert_near(error / 2, before, 1e-5);
        for (size_t i = 0; i < count; i++) assert_near(*at[i], expected[i], 2e-3);
        call.function = "ART1";
        assert_fails(plx_prototypes_run(prototypes, &call, &err), PLX_ERR_ARGUMENT, "vigilance");
        call.n_parameters = 0;
        assert_fails(plx_prototypes_run(prototypes, &call, &err), PLX_ERR_GRAPH, "not laid out");
        plx_prototypes_destroy(prototypes);
        plx_net_destroy(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interrupted_fit_ends_with_the_same_answers),
        cmocka_unit_test(a_maps_numbers_follow_from_its_grid),
        cmocka_unit_test(radial_learning_follows_finite_differences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
