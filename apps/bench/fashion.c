/* The fashion workload: what `plexa train` and `plexa eval` do with Fashion-MNIST's gzipped files.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/timing.h"
#include "bench/workload.h"

enum { PIXELS = 784, HIDDEN = 128, CLASSES = 10, EPOCHS = 10, BATCH = 64 };
enum { UNITS = PIXELS + HIDDEN + CLASSES, LINKS = HIDDEN * (PIXELS + CLASSES) };
enum { ANSWERS = 1 + CLASSES }; /* the label's number, then each label's probability */

typedef struct fashion {
    bench_run *run;
    plx_data *data;
    plx_model *model;
    plx_predictor *predictor;
    double *answers;
    double first_epoch_end, last_epoch_end;
} fashion;

static bool open_part(fashion *f, const char *part) {
    char images[PATH_MAX], labels[PATH_MAX];
    snprintf(images, sizeof images, "%s/%s-images-idx3-ubyte.gz", f->run->fashion_dir, part);
    snprintf(labels, sizeof labels, "%s/%s-labels-idx1-ubyte.gz", f->run->fashion_dir, part);
    plx_data_options options = {
        .struct_size = sizeof options, .labels = labels, .threads = f->run->threads};
    return plx_data_open(&f->data, images, &options, &f->run->err) == PLX_OK;
}

static bool note_time(void *context, const plx_progress *progress) {
    fashion *f = context;
    if (progress->position == 0 && progress->epoch == 1) f->first_epoch_end = clock_seconds();
    if (progress->position == 0 && progress->epoch == EPOCHS) f->last_epoch_end = clock_seconds();
    return true;
}

/* The first epoch is the warm-up. "With loading" counts it, and all else from the first open on. */
static bool learn(fashion *f) {
    plx_error *err = &f->run->err;
    const size_t hidden = HIDDEN;
    plx_model_options model = {.struct_size = sizeof model,
                               .task = PLX_TASK_CLASSIFICATION,
                               .scaling = PLX_SCALING_POOLED_RANGE,
                               .hidden = &hidden,
                               .n_hidden = 1,
                               .activation = "relu"};
    const plx_setting rate = {"rate", 0.001};
    plx_fit_options fit = {.struct_size = sizeof fit,
                           .rule = "adam",
                           .settings = &rate,
                           .n_settings = 1,
                           .batch = BATCH,
                           .epochs = EPOCHS,
                           .validation_share = PLX_NO_VALIDATION,
                           .threads = f->run->threads,
                           .progress = note_time,
                           .context = f};
    double start = clock_seconds();
    if (!open_part(f, "train") || plx_model_create(&f->model, f->data, &model, err) != PLX_OK ||
        plx_model_fit(f->model, f->data, &fit, err) != PLX_OK)
        return false;
    double seconds = clock_seconds() - start;
    double per_epoch = (f->last_epoch_end - f->first_epoch_end) / (EPOCHS - 1);
    double giga_updates = 1e-9 * LINKS * (double)plx_data_row_count(f->data);
    bench_report(f->run, "rate", per_epoch);
    bench_report(f->run, "gcups", giga_updates / per_epoch);
    bench_report(f->run, "gcups_with_loading", EPOCHS * giga_updates / seconds);
    plx_data_destroy(f->data);
    f->data = NULL;
    const plx_net *net = plx_model_net(f->model);
    return (plx_net_unit_count(net) == UNITS && plx_net_link_count(net) == LINKS) ||
           bench_fail(f->run, "the data does not give a net of %d-%d-%d", PIXELS, HIDDEN, CLASSES);
}

static bool answer_all(void *context) {
    fashion *f = context;
    return plx_predictor_run_bound(f->predictor, 0, plx_data_row_count(f->data), f->answers,
                                   &f->run->err) == PLX_OK;
}

static bool infer(fashion *f) {
    plx_error *err = &f->run->err;
    plx_predictor_options options = {.struct_size = sizeof options, .threads = f->run->threads};
    double start = clock_seconds();
    if (!open_part(f, "t10k") ||
        plx_predictor_create(&f->predictor, f->model, &options, err) != PLX_OK ||
        plx_predictor_bind(f->predictor, f->data, err) != PLX_OK)
        return false;
    size_t count = plx_data_row_count(f->data);
    if (!(f->answers = calloc(count, ANSWERS * sizeof(double))))
        return bench_fail(f->run, "out of memory");
    if (!answer_all(f)) return false;
    double with_loading = clock_seconds() - start, seconds = seconds_per_pass(answer_all, f);
    bench_report(f->run, "gcps", 1e-9 * LINKS * (double)count / seconds);
    bench_report(f->run, "gcps_with_loading", 1e-9 * LINKS * (double)count / with_loading);
    return !isnan(seconds);
}

typedef struct plain_weights {
    double bias[UNITS], hidden[HIDDEN][PIXELS], output[CLASSES][HIDDEN];
} plain_weights;

static void read_weights(const plx_net *net, plain_weights *w) {
    plx_unit_spec unit = {.struct_size = sizeof unit};
    for (plx_unit u = 0; u < UNITS && plx_net_get_unit(net, u, &unit, NULL) == PLX_OK; u++)
        w->bias[u] = unit.bias;
    plx_link_info link = {.struct_size = sizeof link};
    for (plx_link l = plx_net_next_link(net, 0); l; l = plx_net_next_link(net, l)) {
        if (plx_net_get_link(net, l, &link, NULL) != PLX_OK) return;
        if (link.source < PIXELS)
            w->hidden[link.target - PIXELS][link.source] = link.weight;
        else
            w->output[link.target - PIXELS - HIDDEN][link.source - PIXELS] = link.weight;
    }
}

/* The distance from a row's probabilities to softmax(W2 max(0, W1 x / 255 + b1) + b2). */
static double distance_from_plain(const fashion *f, const plain_weights *w, size_t row) {
    double x[PIXELS], hidden[HIDDEN], odds[CLASSES], total = 0, distance = 0;
    for (size_t i = 0; i < PIXELS; i++) x[i] = plx_data_number(f->data, row, i) / 255;
    for (size_t h = 0; h < HIDDEN; h++) {
        double sum = w->bias[PIXELS + h];
        for (size_t i = 0; i < PIXELS; i++) sum += w->hidden[h][i] * x[i];
        hidden[h] = fmax(sum, 0);
    }
    for (size_t c = 0; c < CLASSES; c++) {
        double sum = w->bias[PIXELS + HIDDEN + c];
        for (size_t h = 0; h < HIDDEN; h++) sum += w->output[c][h] * hidden[h];
        total += odds[c] = exp(sum);
    }
    for (size_t c = 0; c < CLASSES; c++)
        distance += fabs(f->answers[row * ANSWERS + 1 + c] - odds[c] / total);
    return distance;
}

static bool check_probabilities(fashion *f) {
    plain_weights *w = calloc(1, sizeof *w);
    if (!w) return bench_fail(f->run, "out of memory");
    read_weights(plx_model_net(f->model), w);
    double off = 0;
    for (size_t row = 0; row < plx_data_row_count(f->data) && off < 1e-4; row += 17)
        off = distance_from_plain(f, w, row);
    free(w);
    return off < 1e-4 || bench_fail(f->run, "wrong result: the probabilities are off by %g", off);
}

static bool check_accuracy(fashion *f) {
    const char *const *labels = plx_model_target(f->model, 0)->labels;
    size_t count = plx_data_row_count(f->data), n_right = 0;
    for (size_t row = 0; row < count; row++)
        n_right += strtod(labels[(size_t)f->answers[row * ANSWERS]], NULL) ==
                   plx_data_number(f->data, row, PIXELS);
    double accuracy = (double)n_right / (double)count;
    bench_report(f->run, "accuracy", accuracy);
    return accuracy > 0.8 || bench_fail(f->run, "wrong result: the accuracy is %g", accuracy);
}

static bool report_device(fashion *f) {
    plx_runner *runner;
    plx_runner_options options = {.struct_size = sizeof options, .threads = f->run->threads};
    if (plx_runner_create(&runner, plx_model_net(f->model), &options, &f->run->err) != PLX_OK)
        return false;
    bench_report_device(f->run, plx_runner_device(runner), plx_runner_threads(runner));
    plx_runner_destroy(runner);
    return true;
}

bool bench_fashion(bench_run *run) {
    fashion f = {.run = run, .first_epoch_end = NAN, .last_epoch_end = NAN};
    bool ok = learn(&f) && infer(&f) && check_probabilities(&f) && check_accuracy(&f) &&
              report_device(&f);
    free(f.answers);
    plx_predictor_destroy(f.predictor);
    plx_model_destroy(f.model);
    plx_data_destroy(f.data);
    return ok;
}
