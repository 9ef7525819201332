/* Maps and ART on images. A pass is all that a user waits for: making the model and fitting it. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/prototypes.h"
#include "bench/timing.h"

enum { PIXELS = 784, SIDE = 20, ONLINE_EPOCHS = 2, BATCH_EPOCHS = 10, SCORED_ROWS = 2000 };

typedef struct images {
    bench_run *run;
    bool is_map;
    float *pixels;
    plx_data *data;
    plx_model *model;
    plx_predictor *predictor;
    double first_epoch_end, last_epoch_end;
} images;

static bool take_rows(images *w, size_t count) {
    plx_data_spec spec = {
        .struct_size = sizeof spec, .n_rows = count, .n_columns = PIXELS, .values = w->pixels};
    plx_data_destroy(w->data);
    return plx_data_create(&w->data, &spec, &w->run->err) == PLX_OK;
}

static bool load(images *w) {
    const layered_job *job = w->run->job;
    char path[PATH_MAX];
    bool is_binary = strcmp(job->rule, "art1") == 0;
    snprintf(path, sizeof path, "%s/train-images-idx3-ubyte.gz", w->run->fashion_dir);
    if (plx_data_open(&w->data, path, NULL, &w->run->err) != PLX_OK) return false;
    if (plx_data_row_count(w->data) < job->count)
        return bench_fail(w->run, "%s has too few images", path);
    if (!(w->pixels = calloc(job->count, PIXELS * sizeof(float))))
        return bench_fail(w->run, "out of memory");
    double checksum = 0;
    for (size_t i = 0; i < job->count * PIXELS; i++) {
        float pixel = (float)plx_data_number(w->data, i / PIXELS, i % PIXELS);
        checksum += w->pixels[i] = is_binary ? (float)(pixel > 127) : pixel / 255;
    }
    bench_report(w->run, "checksum", checksum);
    return take_rows(w, job->count);
}

static bool note_time(void *context, const plx_progress *progress) {
    images *w = context;
    *(progress->epoch == 1 ? &w->first_epoch_end : &w->last_epoch_end) = clock_seconds();
    return true;
}

static bool fit(void *context) {
    images *w = context;
    const layered_job *job = w->run->job;
    const plx_setting map[] = {
        {"width", SIDE}, {"height", SIDE}, {"radius", 3}, {"method", job->batch != 1}};
    const plx_setting vigilance = {"vigilance", job->rate};
    plx_model_options model = {.struct_size = sizeof model,
                               .kind = job->rule,
                               .scaling = PLX_SCALING_NONE,
                               .settings = w->is_map ? map : &vigilance,
                               .n_settings = w->is_map ? 4 : 1};
    plx_fit_options options = {.struct_size = sizeof options,
                               .threads = w->run->threads,
                               .progress = note_time,
                               .context = w,
                               .epochs = !w->is_map        ? 1
                                         : job->batch == 1 ? ONLINE_EPOCHS
                                                           : BATCH_EPOCHS};
    plx_model_destroy(w->model);
    return plx_model_create(&w->model, w->data, &model, &w->run->err) == PLX_OK &&
           plx_model_fit(w->model, w->data, &options, &w->run->err) == PLX_OK;
}

/* The bounds only show that the work was done; the report has the figures to compare. */
static bool check(images *w) {
    const plx_scores *scores;
    plx_runner *runner;
    plx_net *probe;
    bench_run *run = w->run;
    if (!take_rows(w, w->is_map ? SCORED_ROWS : run->job->count) ||
        plx_predictor_create(&w->predictor, w->model, NULL, &run->err) != PLX_OK ||
        plx_predictor_evaluate(w->predictor, w->data, &scores, &run->err) != PLX_OK ||
        plx_net_create_layered(&probe, (size_t[]){1, 1}, 2, NULL, NULL, &run->err) != PLX_OK)
        return false;
    plx_runner_options options = {
        .struct_size = sizeof options, .device = "cpu", .threads = run->threads};
    if (plx_runner_create(&runner, probe, &options, NULL) == PLX_OK)
        bench_report_device(run, plx_runner_device(runner), plx_runner_threads(runner));
    plx_runner_destroy(runner);
    plx_net_destroy(probe);
    const plx_metric *m = scores->metrics;
    for (size_t i = 0; i < scores->n_metrics; i++) bench_report(run, m[i].name, m[i].value);
    if (w->is_map ? m[0].value < 5 && m[1].value < 0.1 : m[2].value > 100 && m[2].value < 300)
        return true;
    return bench_fail(run, "wrong result: the %s is %g", m[w->is_map ? 0 : 2].name,
                      m[w->is_map ? 0 : 2].value);
}

bool bench_images(bench_run *run) {
    images w = {.run = run, .is_map = strcmp(run->job->rule, "som") == 0};
    double seconds = load(&w) ? seconds_per_pass(fit, &w) : NAN;
    bool ok = !isnan(seconds) && check(&w);
    if (w.is_map)
        seconds = run->job->batch == 1
                      ? seconds / ONLINE_EPOCHS
                      : (w.last_epoch_end - w.first_epoch_end) / (BATCH_EPOCHS - 1);
    if (ok) bench_report(run, "rate", (double)run->job->count / seconds);
    plx_predictor_destroy(w.predictor);
    plx_model_destroy(w.model);
    plx_data_destroy(w.data);
    free(w.pixels);
    return ok;
}
