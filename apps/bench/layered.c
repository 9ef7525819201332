/* The workloads on logistic layers and random patterns: learning, and inference. */
#include <stdlib.h>
#include <string.h>

#include "bench/plain_net.h"
#include "bench/timing.h"

/* Links times patterns: in a pass over any shape, and in an epoch of the plain loops. */
enum { USUAL_WORK = 200000000, MAX_PLAIN_WORK = 30000000 };

typedef struct problem {
    bench_run *run;
    const layered_job *job;
    size_t n_links, n_outputs;
    double tolerance; /* in learning, as a share of how far the outputs move */
    float *inputs, *targets, *weights, *outputs;
    plain_net *plain;
    /* Plexa's side, on the first `count` patterns. */
    size_t count;
    plx_net *net;
    plx_runner *runner;
    plx_patterns *patterns;
    plx_trainer *trainer;
    plx_predictor *int8;
} problem;

static size_t count_links(const layered_job *job) {
    size_t count = 0;
    for (size_t l = 0; job->sizes[l]; l++) count += job->sizes[l] * job->sizes[l + 1];
    return count;
}

/* The targets are the squares of the inputs in turn, so that there is something to learn. */
static bool draw_problem(problem *p, bench_run *run) {
    const layered_job *job = run->job;
    size_t n_in = job->sizes[0], n_out = job->sizes[last_layer(job)];
    *p = (problem){.run = run, .job = job, .n_links = count_links(job), .n_outputs = n_out};
    if (!job->count || !n_in || !n_out || !p->n_links)
        return bench_fail(run, "there is nothing to time");
    if (!(p->inputs = calloc(job->count * n_in, sizeof(float))) ||
        !(p->targets = calloc(job->count * n_out, sizeof(float))) ||
        !(p->outputs = calloc(job->count * n_out, sizeof(float))) ||
        !(p->weights = calloc(p->n_links, sizeof(float))))
        return bench_fail(run, "out of memory");
    double sum = 0;
    for (size_t i = 0; i < job->count * n_in; i++)
        sum += p->inputs[i] = bench_draw(STREAM_INPUTS, i);
    for (size_t i = 0; i < job->count * n_out; i++) {
        float input = p->inputs[i / n_out * n_in + i % n_out % n_in];
        sum += p->targets[i] = input * input;
    }
    for (size_t i = 0; i < p->n_links; i++)
        sum += p->weights[i] = bench_draw(STREAM_WEIGHTS, i) / 8;
    bench_report(run, "checksum", sum);
    return (p->plain = plain_net_create(job, p->weights)) || bench_fail(run, "out of memory");
}

static void drop_net(problem *p) {
    plx_trainer_destroy(p->trainer);
    plx_patterns_destroy(p->patterns);
    plx_runner_destroy(p->runner);
    plx_net_destroy(p->net);
    p->trainer = NULL, p->patterns = NULL, p->runner = NULL, p->net = NULL;
}

static void drop_problem(problem *p) {
    drop_net(p);
    plain_net_destroy(p->plain);
    free(p->inputs);
    free(p->targets);
    free(p->outputs);
    free(p->weights);
}

static bool start_net(problem *p, size_t count) {
    const size_t *sizes = p->job->sizes;
    plx_error *err = &p->run->err;
    drop_net(p);
    p->count = count;
    if (plx_net_create(&p->net, err) != PLX_OK) return false;
    plx_unit first[MAX_BENCH_LAYERS];
    const float *weights = p->weights;
    for (size_t l = 0; sizes[l]; l++) {
        plx_unit_spec unit = {.struct_size = sizeof unit,
                              .role = !l             ? PLX_INPUT
                                      : sizes[l + 1] ? PLX_HIDDEN
                                                     : PLX_OUTPUT};
        if (plx_net_add_units(p->net, sizes[l], &unit, &first[l], err) != PLX_OK) return false;
        if (!l) continue;
        if (plx_net_connect(p->net, first[l - 1], sizes[l - 1], first[l], sizes[l], weights, err) !=
            PLX_OK)
            return false;
        weights += sizes[l - 1] * sizes[l];
    }
    plx_runner_options options = {.struct_size = sizeof options, .threads = p->run->threads};
    if (plx_runner_create(&p->runner, p->net, &options, err) != PLX_OK) return false;
    bench_report_device(p->run, plx_runner_device(p->runner), plx_runner_threads(p->runner));
    return true;
}

/* Like the peers, it takes the patterns in order and keeps no copy of the best weights. */
static bool start_trainer(problem *p) {
    const layered_job *job = p->job;
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = p->count,
                              .n_inputs = job->sizes[0],
                              .n_outputs = p->n_outputs,
                              .inputs = p->inputs,
                              .targets = p->targets};
    /* By position: the rate; or Rprop's first step, its largest step, and no weight decay. */
    plx_setting settings[] = {{.value = job->rate}, {.value = 1}, {.value = 0}};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = job->rule,
                                   .settings = settings,
                                   .n_settings = strcmp(job->rule, "rprop") == 0 ? 3 : 1,
                                   .batch = job->batch,
                                   .in_order = true,
                                   .unguarded = true,
                                   .threads = p->run->threads};
    return plx_patterns_create(&p->patterns, &spec, &p->run->err) == PLX_OK &&
           plx_trainer_create(&p->trainer, p->net, &options, &p->run->err) == PLX_OK;
}

static bool learn_epoch(void *context) {
    problem *p = context;
    return plx_trainer_run(p->trainer, p->patterns, NULL, &p->run->err) == PLX_OK;
}

static bool infer_rows(problem *p, size_t first, size_t count) {
    return plx_runner_run(p->runner, p->inputs + first * p->job->sizes[0], count,
                          p->outputs + first * p->n_outputs, &p->run->err) == PLX_OK;
}

static bool infer_all(void *context) {
    problem *p = context;
    size_t batch = p->job->batch < p->count ? p->job->batch : p->count;
    for (size_t row = 0; row < p->count; row += batch)
        if (!infer_rows(p, row, batch)) return false;
    return true;
}

/* The root mean square of `rows` minus the plain net's outputs, on every stride-th pattern. */
static double distance_from_plain(problem *p, const float *rows, size_t stride) {
    size_t width = p->n_outputs, n_values = 0;
    double sum = 0;
    for (size_t row = 0; row < p->count; row += stride, n_values += width) {
        const double *want = plain_net_run(p->plain, p->inputs + row * p->job->sizes[0]);
        for (size_t j = 0; j < width; j++) sum += pow(rows[row * width + j] - want[j], 2);
    }
    return sqrt(sum / (double)n_values);
}

static double squared_error(const problem *p) {
    double sum = 0;
    for (size_t i = 0; i < p->count * p->n_outputs; i++)
        sum += pow((double)p->targets[i] - p->outputs[i], 2);
    return sum;
}

/* Two epochs on the first patterns must move the outputs as they do in the plain net. */
static bool check_learning(problem *p) {
    size_t count = p->job->batch <= 32 ? 64 : 512;
    while (count > p->job->count || (count > 2 && count * p->n_links > MAX_PLAIN_WORK)) count /= 2;
    if (!start_net(p, count) || !start_trainer(p) || !infer_rows(p, 0, count)) return false;
    for (int epoch = 0; epoch < 2; epoch++) {
        plain_net_learn(p->plain, p->inputs, p->targets, count);
        if (!learn_epoch(p)) return false;
    }
    double moved = distance_from_plain(p, p->outputs, 1);
    if (!infer_rows(p, 0, count)) return false;
    double off = distance_from_plain(p, p->outputs, 1);
    return off < p->tolerance * moved ||
           bench_fail(p->run,
                      "wrong result: learning should move the outputs by %g, and they are "
                      "off by %g",
                      moved, off);
}

static bool time_learning(problem *p) {
    size_t count = p->job->count;
    if (!start_net(p, count) || !start_trainer(p) || !infer_rows(p, 0, count)) return false;
    double before = squared_error(p), seconds = seconds_per_pass(learn_epoch, p);
    if (isnan(seconds) || !infer_rows(p, 0, count)) return false;
    double after = squared_error(p);
    bench_report(p->run, "rate", 1e-9 * (double)(p->n_links * count) / seconds);
    return after < before ||
           bench_fail(p->run, "wrong result: the error went from %g to %g", before, after);
}

static bool time_recall(problem *p) {
    if (!start_net(p, p->job->count)) return false;
    double seconds = seconds_per_pass(infer_all, p);
    if (isnan(seconds)) return false;
    /* A prime stride meets every place within a kernel's block of rows. */
    double off = distance_from_plain(p, p->outputs, 17);
    double per_pattern = seconds / (double)p->count;
    bench_report(p->run, "rate",
                 p->job->batch == 1 ? 1e6 * per_pattern : 1e-9 * (double)p->n_links / per_pattern);
    bench_report(p->run, "error", off);
    return off < 1e-6 || bench_fail(p->run, "wrong result: the outputs are off by %g", off);
}

static bool learn_within(bench_run *run, double tolerance) {
    problem p;
    bool ok = draw_problem(&p, run);
    p.tolerance = tolerance;
    ok = ok && check_learning(&p) && time_learning(&p);
    drop_problem(&p);
    return ok;
}

/* Rounding can flip the sign of a tiny gradient, which Rprop turns into a whole step. */
bool bench_learning(bench_run *run) {
    return learn_within(run, strcmp(run->job->rule, "rprop") == 0 ? 1e-2 : 5e-5);
}

bool bench_recall(bench_run *run) {
    problem p;
    bool ok = draw_problem(&p, run) && time_recall(&p);
    drop_problem(&p);
    return ok;
}

static bool infer_in_int8(void *context) {
    problem *p = context;
    return plx_predictor_run_int8(p->int8, p->inputs, p->count, p->outputs, &p->run->err) == PLX_OK;
}

static bool quantise(problem *p, plx_model **small) {
    plx_data_spec rows = {.struct_size = sizeof rows,
                          .n_rows = p->count,
                          .n_columns = p->job->sizes[0],
                          .values = p->inputs};
    plx_error *err = &p->run->err;
    plx_model *model;
    plx_data *data = NULL;
    if (plx_model_wrap(&model, p->net, NULL, NULL, err) != PLX_OK) return false;
    plx_runner_destroy(p->runner);
    p->runner = NULL;
    p->net = NULL; /* the model owns it */
    bool ok = plx_data_create(&data, &rows, err) == PLX_OK &&
              plx_model_compress(small, model, data, NULL, err) == PLX_OK;
    plx_data_destroy(data);
    plx_model_destroy(model);
    return ok;
}

static bool time_int8(problem *p) {
    double seconds = seconds_per_pass(infer_in_int8, p);
    if (isnan(seconds)) return false;
    double off = distance_from_plain(p, p->outputs, 17);
    bench_report(p->run, "rate", 1e-9 * (double)(p->n_links * p->count) / seconds);
    bench_report(p->run, "error", off);
    return off < 2e-3 || bench_fail(p->run, "wrong result: the outputs are off by %g", off);
}

bool bench_recall_int8(bench_run *run) {
    plx_predictor_options options = {.struct_size = sizeof options, .threads = run->threads};
    plx_model *small = NULL;
    problem p;
    bool ok = draw_problem(&p, run) && start_net(&p, run->job->count) && quantise(&p, &small) &&
              plx_predictor_create(&p.int8, small, &options, &run->err) == PLX_OK && time_int8(&p);
    plx_predictor_destroy(p.int8);
    plx_model_destroy(small);
    drop_problem(&p);
    return ok;
}

/* Wide layers overshoot unless the rate is low. Then a batch hardly moves the outputs, and their
 * rounding is a larger share of the move. */
bool bench_shape(bench_run *run) {
    layered_job job = *run->job;
    double n_batches =
        fmin(256, fmin(16384, USUAL_WORK / (double)count_links(&job)) / (double)job.batch);
    job.count = job.batch * (size_t)fmax(n_batches, 1);
    job.rate = 0.1;
    for (size_t l = 0; job.sizes[l]; l++) job.rate = fmin(job.rate, 10.0 / (double)job.sizes[l]);
    bench_report(run, "patterns", (double)job.count);
    if (job.rule) bench_report(run, "learning_rate", job.rate);
    bench_run own = *run;
    own.job = &job;
    bool ok = job.rule ? learn_within(&own, 1e-2) : bench_recall(&own);
    run->err = own.err;
    return ok;
}
