/* Sparse nets, a row at a time, in FANN and in Plexa. FANN wires each net, and Plexa loads its
 * file.
 *
 *     sparse SCRATCH_FILE */
#include <floatfann.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/timing.h"
#include "plexa/plexa.h"

enum { ROWS = 200, MAX_OUTPUTS = 100 };
static const float learning_rate = 0.05f;

typedef struct contest {
    struct fann *peer;
    struct fann_train_data *data;
    plx_model *model;
    plx_patterns *patterns;
    plx_trainer *trainer;
    plx_runner *runner;
    float outputs[ROWS][MAX_OUTPUTS];
    plx_error err;
} contest;

static bool peer_learns(void *context) {
    contest *c = context;
    return fann_train_epoch(c->peer, c->data) >= 0;
}

static bool peer_predicts(void *context) {
    contest *c = context;
    for (size_t i = 0; i < ROWS; i++) fann_run(c->peer, c->data->input[i]);
    return true;
}

static bool learn(void *context) {
    contest *c = context;
    return plx_trainer_run(c->trainer, c->patterns, NULL, &c->err) == PLX_OK;
}

static bool predict(void *context) {
    contest *c = context;
    for (size_t i = 0; i < ROWS; i++)
        if (plx_runner_run(c->runner, c->data->input[i], 1, c->outputs[i], &c->err)) return false;
    return true;
}

static bool set_up(contest *c, const unsigned sizes[3], float density, const char *path) {
    c->peer = fann_create_sparse_array(density, 3, sizes);
    c->data = fann_create_train(ROWS, sizes[0], sizes[2]);
    if (!c->peer || !c->data) return false;
    fann_set_activation_function_hidden(c->peer, FANN_SIGMOID);
    fann_set_activation_function_output(c->peer, FANN_SIGMOID);
    fann_set_training_algorithm(c->peer, FANN_TRAIN_INCREMENTAL);
    fann_set_train_error_function(c->peer, FANN_ERRORFUNC_LINEAR);
    fann_set_learning_rate(c->peer, learning_rate);
    for (size_t i = 0; i < ROWS; i++) {
        for (size_t j = 0; j < sizes[0]; j++) c->data->input[i][j] = (float)(2 * drand48() - 1);
        for (size_t j = 0; j < sizes[2]; j++) c->data->output[i][j] = fabsf(c->data->input[i][j]);
    }
    if (fann_save(c->peer, path) || plx_model_load(&c->model, path, &c->err)) return false;
    plx_net *net = plx_model_net(c->model);
    plx_patterns_spec rows = {.struct_size = sizeof rows,
                              .count = ROWS,
                              .n_inputs = sizes[0],
                              .n_outputs = sizes[2],
                              .inputs = c->data->input[0],
                              .targets = c->data->output[0]};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "sgd",
                                   .settings = &(plx_setting){.value = learning_rate},
                                   .n_settings = 1,
                                   .batch = 1,
                                   .in_order = true,
                                   .unguarded = true,
                                   .threads = 1};
    return !plx_patterns_create(&c->patterns, &rows, &c->err) &&
           !plx_trainer_create(&c->trainer, net, &options, &c->err) &&
           !plx_runner_create(&c->runner, net, NULL, &c->err);
}

static double squared_error(contest *c) {
    double sum = predict(c) ? 0 : NAN;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < c->data->num_output; j++)
            sum += pow((double)c->outputs[i][j] - c->data->output[i][j], 2);
    return sum;
}

static bool agree(contest *c) {
    bool is_same = predict(c);
    for (size_t i = 0; i < ROWS; i++) {
        const float *want = fann_run(c->peer, c->data->input[i]);
        for (size_t j = 0; j < c->data->num_output; j++)
            is_same &= fabsf(c->outputs[i][j] - want[j]) < 1e-5f;
    }
    return is_same;
}

static bool compare(contest *c) {
    if (!agree(c)) return false;
    bool (*const passes[])(void *) = {learn, peer_learns, predict, peer_predicts};
    double before = squared_error(c), work = 1e-9 * ROWS * fann_get_total_connections(c->peer);
    for (size_t i = 0; i < 4; i++) printf(" %.2f |", work / seconds_per_pass(passes[i], c));
    putchar('\n');
    return squared_error(c) < before;
}

int main(int argc, char **argv) {
    static const struct {
        unsigned sizes[3];
        float density;
    } nets[] = {{{100, 60, 10}, 0.15f}, {{500, 300, 20}, 0.1f}, {{2000, 1000, 100}, 0.02f}};
    static contest c;
    bool ok = argc == 2;
    puts("| net | links | GCUPS: Plexa | FANN | GCPS: Plexa | FANN |\n|---|---|---|---|---|---|");
    for (size_t n = 0; ok && n < sizeof nets / sizeof *nets; n++) {
        const unsigned *sizes = nets[n].sizes;
        c = (contest){0};
        printf("| %u-%u-%u | %g%% |", sizes[0], sizes[1], sizes[2], 100.0 * nets[n].density);
        ok = set_up(&c, sizes, nets[n].density, argv[1]) && compare(&c);
        plx_runner_destroy(c.runner);
        plx_trainer_destroy(c.trainer);
        plx_patterns_destroy(c.patterns);
        plx_model_destroy(c.model);
        fann_destroy_train(c.data);
        fann_destroy(c.peer);
    }
    if (!ok) fprintf(stderr, "sparse: %s\n", *c.err.message ? c.err.message : "no right result");
    return !ok;
}
