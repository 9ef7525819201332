/* bench/sequence_problems.py has the same nets and patterns, for the peers. */
#include "bench/sequences.h"

#include <stdlib.h>

#include "bench/timing.h"

enum { N_LAYERS = 3, CHECKED = 100, SPIRAL_POINTS = 194, SEEDS = 5, MOST_UNITS = 40 };

typedef struct layer_of_links {
    plx_unit first_source, n_sources, first_target, n_targets;
    double uses; /* of each weight for one pattern */
} layer_of_links;

typedef struct job {
    bench_run *run;
    plx_net *net;
    plx_trainer *trainer;
    plx_patterns *patterns;
    float *inputs, *targets, *outputs;
    size_t count;
} job;

#define TRY(call)                                                                                  \
    if ((call) != PLX_OK) return false

static bool finish(job *self, bool ok) {
    plx_trainer_destroy(self->trainer);
    plx_patterns_destroy(self->patterns);
    plx_net_destroy(self->net);
    free(self->inputs);
    return ok;
}

static bool allocate(job *self, size_t n_inputs, size_t n_outputs) {
    if (!(self->inputs = calloc(self->count, (n_inputs + 2 * n_outputs) * sizeof(float))))
        return bench_fail(self->run, "out of memory");
    self->targets = self->inputs + self->count * n_inputs;
    self->outputs = self->targets + self->count * n_outputs;
    return true;
}

static bool make_patterns(const job *self, size_t count, plx_patterns **patterns) {
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = count,
                              .n_inputs = plx_net_input_count(self->net),
                              .n_outputs = plx_net_output_count(self->net),
                              .inputs = self->inputs,
                              .targets = self->targets};
    return plx_patterns_create(patterns, &spec, &self->run->err) == PLX_OK;
}

/* By the reference interpreter: the first patterns' mean loss, and their largest error. */
static bool interpret(const job *self, size_t count, double *loss, double *worst) {
    plx_runner *runner;
    plx_runner_options options = {.struct_size = sizeof options, .device = "reference"};
    TRY(plx_runner_create(&runner, self->net, &options, &self->run->err));
    plx_status status = plx_runner_run(runner, self->inputs, count, self->outputs, &self->run->err);
    plx_runner_destroy(runner);
    *loss = *worst = 0;
    for (size_t i = 0; i < count * plx_net_output_count(self->net); i++) {
        double error = fabsf(self->outputs[i] - self->targets[i]);
        *loss += error * error / (double)count;
        if (!(error <= *worst)) *worst = error;
    }
    return status == PLX_OK;
}

static bool report_device(bench_run *run) {
    plx_net *net;
    plx_runner *runner = NULL;
    TRY(plx_net_create_cascade(&net, 1, 1, NULL, &run->err));
    bool ok = plx_runner_create(&runner, net, NULL, &run->err) == PLX_OK;
    if (ok) bench_report_device(run, plx_runner_device(runner), 1);
    plx_runner_destroy(runner);
    plx_net_destroy(net);
    return ok;
}

static bool epoch(void *context) {
    const job *self = context;
    return plx_trainer_run(self->trainer, self->patterns, NULL, &self->run->err) == PLX_OK;
}

/* Each target is the square of the input of its number. Gives the checksum. */
static double draw(const job *self, const layer_of_links *layers) {
    size_t n_inputs = plx_net_input_count(self->net), n_outputs = plx_net_output_count(self->net);
    double sum = 0;
    uint64_t drawn = 0;
    for (size_t i = 0; i < self->count * n_inputs; i++) {
        float x = self->inputs[i] = bench_draw(STREAM_INPUTS, i);
        sum += x;
        if (i % n_inputs < n_outputs)
            sum += self->targets[i / n_inputs * n_outputs + i % n_inputs] = x * x;
    }
    for (const layer_of_links *l = layers; l < layers + N_LAYERS; l++)
        for (plx_unit i = 0; i < l->n_sources * l->n_targets; i++) {
            float weight = bench_draw(STREAM_WEIGHTS, drawn++) / 8;
            plx_link link = plx_net_find_link(self->net, l->first_source + i / l->n_targets,
                                              l->first_target + i % l->n_targets);
            plx_net_set_weight(self->net, link, weight, NULL);
            sum += weight;
        }
    return sum;
}

static bool time_learning(job *self, const plx_sequence_spec *spec, const layer_of_links *layers) {
    bench_run *run = self->run;
    TRY(plx_net_create_for_sequences(&self->net, spec, &run->err));
    if (!allocate(self, plx_net_input_count(self->net), plx_net_output_count(self->net)))
        return false;
    bench_report(run, "checksum", draw(self, layers));
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = plx_net_attribute(self->net, "rule"),
                                   .settings = &(plx_setting){"rate", 0.1},
                                   .n_settings = 1,
                                   .in_order = true,
                                   .unguarded = true,
                                   .device = "cpu",
                                   .threads = run->threads};
    double before, after, tested, worst, links = 0;
    TRY(plx_trainer_create(&self->trainer, self->net, &options, &run->err));
    if (!make_patterns(self, self->count, &self->patterns) ||
        !interpret(self, CHECKED, &before, &worst) || !epoch(self))
        return false;
    bench_report(run, "first_sse", plx_trainer_progress(self->trainer)->loss * (double)self->count);
    double seconds = seconds_per_pass(epoch, self);
    plx_patterns_destroy(self->patterns);
    self->patterns = NULL;
    if (isnan(seconds) || !make_patterns(self, CHECKED, &self->patterns) ||
        !interpret(self, CHECKED, &after, &worst))
        return false;
    TRY(plx_trainer_test(self->trainer, self->patterns, &tested, &run->err));
    if (!(after < before && fabs(tested - after) <= 1e-4 * after))
        return bench_fail(run,
                          "wrong result: the loss went from %g to %g, or %g by the interpreter",
                          before, tested, after);
    for (const layer_of_links *l = layers; l < layers + N_LAYERS; l++)
        links += l->uses * l->n_sources * l->n_targets;
    bench_report(run, "rate", links * (double)self->count / seconds / 1e9);
    return report_device(run);
}

bool bench_elman(bench_run *run) {
    job self = {.run = run, .count = 5000};
    plx_sequence_spec spec = {.struct_size = sizeof spec,
                              .shape = PLX_ELMAN,
                              .sizes = (size_t[]){32, 64, 32},
                              .n_layers = 3,
                              .memory = 0.25};
    layer_of_links layers[] = {{0, 32, 32, 64, 1}, {128, 64, 32, 64, 1}, {32, 64, 96, 32, 1}};
    return finish(&self, time_learning(&self, &spec, layers));
}

bool bench_tdnn(bench_run *run) {
    job self = {.run = run, .count = 1000};
    plx_sequence_spec spec = {.struct_size = sizeof spec,
                              .shape = PLX_TDNN,
                              .sizes = (size_t[]){16, 32, 8, 8},
                              .n_layers = 4,
                              .window = 32,
                              .delays = (size_t[]){4, 8}};
    layer_of_links layers[] = {
        {0, 64, 512, 32, 29}, {512, 256, 1440, 8, 22}, {1440, 176, 1616, 8, 1}};
    return finish(&self, time_learning(&self, &spec, layers));
}

/* Lang and Witbrock's (1988): three turns each. */
static double draw_spirals(const job *self) {
    double sum = 0;
    for (size_t i = 0; i < SPIRAL_POINTS; i++) {
        size_t along = i / 2;
        double angle = (double)along * M_PI / 16, radius = 6.5 * (double)(104 - along) / 104;
        self->inputs[2 * i] = (float)((i % 2 ? -radius : radius) * sin(angle));
        self->inputs[2 * i + 1] = (float)((i % 2 ? -radius : radius) * cos(angle));
        self->targets[2 * i + i % 2] = 1;
        sum += fabsf(self->inputs[2 * i]) + fabsf(self->inputs[2 * i + 1]);
    }
    return sum;
}

static bool grow(job *self, uint64_t seed, double *seconds, double *units) {
    plx_error *err = &self->run->err;
    static const plx_setting as_in_snns[] = {{"rate", 1e-4},          {"candidate-rate", 7e-4},
                                             {"candidates", 8},       {"candidate-change", 0.04},
                                             {"output-change", 0.01}, {"output-epochs", 200}};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "cascade",
                                   .settings = as_in_snns,
                                   .n_settings = sizeof as_in_snns / sizeof *as_in_snns,
                                   .unguarded = true,
                                   .seed = seed,
                                   .device = "cpu",
                                   .threads = 1};
    plx_run_options run = {.struct_size = sizeof run, .epochs = MOST_UNITS};
    TRY(plx_net_create_cascade(&self->net, 2, 2, "logistic", err));
    TRY(plx_net_randomize(self->net, seed, 1, err));
    if (!allocate(self, 2, 2)) return false;
    bench_report(self->run, "checksum", draw_spirals(self));
    if (!make_patterns(self, self->count, &self->patterns)) return false;
    double start = clock_seconds(), loss, worst;
    TRY(plx_trainer_create(&self->trainer, self->net, &options, err));
    TRY(plx_trainer_run(self->trainer, self->patterns, &run, err));
    *seconds = clock_seconds() - start;
    *units = (double)plx_net_unit_count(self->net) - 4;
    return interpret(self, self->count, &loss, &worst) &&
           (worst <= 0.2001 ||
            bench_fail(self->run, "wrong result: an output is off by %g", worst));
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool bench_cascade(bench_run *run) {
    double seconds[SEEDS], units[SEEDS];
    for (size_t i = 0; i < SEEDS; i++) {
        job self = {.run = run, .count = SPIRAL_POINTS};
        if (!finish(&self, grow(&self, i + 1, &seconds[i], &units[i]))) return false;
    }
    qsort(seconds, SEEDS, sizeof *seconds, rising);
    qsort(units, SEEDS, sizeof *units, rising);
    bench_report(run, "rate", seconds[SEEDS / 2]);
    bench_report(run, "median_units", units[SEEDS / 2]);
    bench_report(run, "most_units", units[SEEDS - 1]);
    return report_device(run);
}
