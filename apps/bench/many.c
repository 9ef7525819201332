/* Many nets at once, and one net on many ranks. */
#include <stdlib.h>

#include "bench/timing.h"
#include "bench/workload.h"
#include "cli/ranks.h"

enum { MEMBERS = 32, EPOCHS = 50, RANK_EPOCHS = 100 };

static bool train_ensemble(bench_run *run, const plx_data *data, plx_model **model,
                           plx_predictor **predictor) {
    const layered_job *job = run->job;
    plx_model_options shape = {.struct_size = sizeof shape,
                               .kind = "ensemble",
                               .scaling = PLX_SCALING_NONE,
                               .hidden = &job->sizes[1],
                               .n_hidden = 1,
                               .settings = &(plx_setting){"members", MEMBERS},
                               .n_settings = 1};
    plx_fit_options fit = {.struct_size = sizeof fit,
                           .rule = job->rule,
                           .settings = (plx_setting[]){{"rate", job->rate}, {"l2", 0}},
                           .n_settings = 2,
                           .batch = job->batch,
                           .epochs = EPOCHS,
                           .validation_share = PLX_NO_VALIDATION,
                           .threads = run->threads};
    const plx_scores *scores;
    char device[64];
    double start = clock_seconds();
    if (plx_model_create(model, data, &shape, &run->err) ||
        plx_model_fit(*model, data, &fit, &run->err))
        return false;
    bench_report(run, "rate", clock_seconds() - start);
    if (plx_predictor_create(predictor, *model, NULL, &run->err) ||
        plx_predictor_evaluate(*predictor, data, &scores, &run->err) ||
        plx_device_probe("cpu", device, sizeof device, &run->err))
        return false;
    bench_report_device(run, device, (size_t)run->threads);
    return scores->metrics->value < 0.05 ||
           bench_fail(run, "wrong result: the rmse is %g", scores->metrics->value);
}

bool bench_ensemble(bench_run *run) {
    float *targets = NULL, *inputs = bench_draw_squares(run, &targets);
    plx_data_spec spec = {sizeof spec, run->job->count, run->job->sizes[0], inputs, NULL,
                          1,           targets};
    plx_data *data = NULL;
    plx_model *model = NULL;
    plx_predictor *predictor = NULL;
    bool ok = inputs && !plx_data_create(&data, &spec, &run->err) &&
              train_ensemble(run, data, &model, &predictor);
    plx_predictor_destroy(predictor), plx_model_destroy(model), plx_data_destroy(data);
    free(inputs);
    return ok;
}

static bool time_ranks(bench_run *run, plx_trainer *trainer, const plx_patterns *patterns,
                       size_t n_links) {
    plx_run_options options = {.struct_size = sizeof options, .epochs = RANK_EPOCHS};
    if (plx_trainer_run(trainer, patterns, NULL, &run->err)) return false;
    double before = plx_trainer_progress(trainer)->loss, start = clock_seconds();
    if (plx_trainer_run(trainer, patterns, &options, &run->err)) return false;
    bench_report(run, "rate",
                 1e-9 * (double)(n_links * run->job->count * RANK_EPOCHS) /
                     (clock_seconds() - start));
    bench_report_device(run, plx_trainer_device(trainer), (size_t)run->threads);
    return plx_trainer_progress(trainer)->loss < 0.9 * before ||
           bench_fail(run, "wrong result: the loss did not fall");
}

/* The work of "rprop", for a fixed number of epochs, on however many ranks there are. */
bool bench_ranks(bench_run *run) {
    const layered_job *job = run->job;
    float *targets = NULL, *inputs = bench_draw_squares(run, &targets);
    plx_patterns_spec spec = {sizeof spec,   job->count, job->sizes[0],
                              job->sizes[2], inputs,     .targets = targets};
    plx_cluster *cluster = NULL;
    plx_net *net = NULL;
    plx_patterns *patterns = NULL;
    plx_trainer *trainer = NULL;
    bool ok = !join_ranks(0, NULL, &run->err) && inputs &&
              !form_grid(&cluster, (size_t[3]){0}, &run->err) &&
              !plx_net_create_layered(&net, job->sizes, 3, "logistic", "logistic", &run->err) &&
              !plx_net_randomize(net, 1, 0.125f, &run->err) &&
              !plx_patterns_create(&patterns, &spec, &run->err);
    plx_trainer_options options = {
        .struct_size = sizeof options,
        .rule = job->rule,
        .settings = (plx_setting[]){{.value = job->rate}, {.value = 1}, {.value = 0}},
        .n_settings = 3,
        .unguarded = true,
        .threads = run->threads,
        .cluster = cluster};
    ok = ok && !plx_trainer_create(&trainer, net, &options, &run->err) &&
         time_ranks(run, trainer, patterns, plx_net_link_count(net));
    bench_report(run, "ranks", (double)plx_cluster_size(cluster));
    plx_trainer_destroy(trainer), plx_patterns_destroy(patterns), plx_net_destroy(net);
    plx_cluster_destroy(cluster);
    free(inputs);
    return ok;
}
