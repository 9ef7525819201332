/* Plexa's side of gated.py. It prints seconds.
 *
 *   recurrent train gru|lstm UNITS INPUTS STEPS   one Adam step on 32 sequences
 *   recurrent stream MODEL                        one sample through plx_stream_step */
#include <plexa/plexa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/timing.h"

enum { BATCH = 32, BATCHES = 16, SAMPLES = 1000, MAX_WIDTH = 256 };

typedef struct job {
    plx_net *net;
    plx_patterns *patterns;
    plx_trainer *trainer;
    plx_model *model;
    plx_stream *stream;
    plx_error err;
} job;

static float sample_at(size_t i) { return sinf((float)(i % 1000) * 0.37f); }

static bool run_epoch(void *context) {
    job *self = context;
    return plx_trainer_run(self->trainer, self->patterns, NULL, &self->err) == PLX_OK;
}

/* Each step's target is the first input of the step before. */
static double time_training(job *self, const plx_sequence_spec *spec, size_t steps) {
    size_t width = spec->sizes[0], count = (size_t)BATCH * BATCHES * steps;
    float *inputs = calloc(count, (width + 2) * sizeof *inputs);
    if (!inputs) return NAN;
    float *targets = inputs + count * width;
    bool *starts = (bool *)(targets + count);
    for (size_t i = 0; i < count * width; i++) inputs[i] = sample_at(i);
    for (size_t i = 0; i < count; i++) {
        starts[i] = i % steps == 0;
        targets[i] = starts[i] ? 0 : inputs[(i - 1) * width];
    }
    plx_patterns_spec rows = {sizeof rows, count, width, 1, inputs, targets, .starts = starts};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "bptt-adam",
                                   .settings = &(plx_setting){"patterns", (double)steps},
                                   .n_settings = 1,
                                   .batch = BATCH * steps,
                                   .unguarded = true,
                                   .threads = 1};
    double seconds = NAN;
    if (!plx_net_create_for_sequences(&self->net, spec, &self->err) &&
        !plx_net_randomize(self->net, 1, 0, &self->err) &&
        !plx_patterns_create(&self->patterns, &rows, &self->err) &&
        !plx_trainer_create(&self->trainer, self->net, &options, &self->err) && run_epoch(self)) {
        double first = plx_trainer_progress(self->trainer)->loss;
        seconds = seconds_per_pass(run_epoch, self) / BATCHES;
        if (!(plx_trainer_progress(self->trainer)->loss < first / 2)) seconds = NAN;
    }
    free(inputs);
    return seconds;
}

static bool run_samples(void *context) {
    job *self = context;
    double numbers[MAX_WIDTH] = {0}, answers[MAX_WIDTH];
    for (int i = 0; i < SAMPLES; i++) {
        numbers[0] = (double)(i % 7) / 7;
        if (plx_stream_step(self->stream, numbers, NULL, answers, &self->err)) return false;
    }
    return isfinite(answers[0]);
}

static double time_stream(job *self, const char *path) {
    if (plx_model_load(&self->model, path, &self->err) ||
        plx_stream_create(&self->stream, self->model, NULL, &self->err))
        return NAN;
    const plx_model_info *info = plx_model_describe(self->model);
    if (info->n_inputs > MAX_WIDTH || info->n_answers > MAX_WIDTH) return NAN;
    return seconds_per_pass(run_samples, self) / SAMPLES;
}

int main(int argc, char **argv) {
    job self = {.err.message = "wrong arguments, or a wrong result"};
    double seconds = NAN;
    if (argc == 3) seconds = time_stream(&self, argv[2]);
    if (argc == 6) {
        size_t sizes[] = {strtoul(argv[4], NULL, 10), strtoul(argv[3], NULL, 10), 1};
        plx_sequence_spec spec = {sizeof spec, strcmp(argv[2], "gru") ? PLX_LSTM : PLX_GRU, sizes,
                                  3, .output_activation = "identity"};
        seconds = time_training(&self, &spec, strtoul(argv[5], NULL, 10));
    }
    if (isnan(seconds))
        fprintf(stderr, "%s\n", self.err.message);
    else
        printf("%g\n", seconds);
    plx_stream_destroy(self.stream);
    plx_model_destroy(self.model);
    plx_trainer_destroy(self.trainer);
    plx_patterns_destroy(self.patterns);
    plx_net_destroy(self.net);
    return isnan(seconds) != 0;
}
