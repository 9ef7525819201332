/* A device against the reference interpreter, on seeded random nets. */
#include "train/selftest.h"

#include "backend/gpu/device.h"
#include "core/error.h"
#include "math/philox.h"
#include "plexa/runner.h"
#include "train/random_net.h"
#include "train/trainer.h"

enum { N_PATTERNS = 37, RECALL_NETS = 24, NETS_FOR_A_RULE = 4, EPOCHS = 2, SMALL_BATCH = 7 };

/* One net twice over: for the device, and for the reference. */
typedef struct trial {
    const plx_device *devices[2];
    uint64_t seed;
    bool probes;
    double rate_factor;
    plx_net *nets[2];
    plx_params untrained;
    float *inputs, *targets, *outputs[2];
    plx_patterns *patterns;
    plx_arena arena;
} trial;

static plx_status set_up(trial *self, uint64_t seed, plx_error *err) {
    for (int i = 0; i < 2; i++)
        PLX_TRY((self->probes ? plx_probe_net : plx_random_net)(&self->nets[i], seed, err));
    size_t n_inputs = self->nets[0]->n_inputs, n_outputs = self->nets[0]->n_outputs;
    self->inputs = plx_arena_alloc(&self->arena, N_PATTERNS * n_inputs, sizeof(float));
    self->targets = plx_arena_alloc(&self->arena, N_PATTERNS * n_outputs, sizeof(float));
    for (int i = 0; i < 2; i++)
        self->outputs[i] = plx_arena_alloc(&self->arena, N_PATTERNS * n_outputs, sizeof(float));
    if (self->arena.failed || !plx_params_fit(&self->untrained, &self->nets[1]->weights))
        return plx_fail_memory(err);
    plx_params_copy(&self->untrained, &self->nets[1]->weights);
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 1);
    for (size_t i = 0; i < N_PATTERNS * n_inputs; i++) self->inputs[i] = plx_random_signed(&random);
    for (size_t i = 0; i < N_PATTERNS * n_outputs; i++)
        self->targets[i] = fabsf(plx_random_signed(&random)) / (float)n_outputs;
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = N_PATTERNS,
                              .n_inputs = n_inputs,
                              .n_outputs = n_outputs,
                              .inputs = self->inputs,
                              .targets = self->targets};
    return plx_patterns_create(&self->patterns, &spec, err);
}

/* Small steps, so that rounding cannot send the two nets different ways. */
static plx_status train(const trial *self, int side, const plx_rule *rule, plx_error *err) {
    bool is_probe = strcmp(rule->entry.parameters[0].name, "sigma") == 0;
    plx_setting first = {NULL, is_probe ? 0.1 : 0.001 * (side ? 1 : self->rate_factor)};
    plx_trainer_options options = {
        .struct_size = sizeof options,
        .rule = rule->entry.name,
        .batch = rule->batch == 1 && self->devices[0]->needs_batches ? SMALL_BATCH : 0,
        .settings = &first,
        .n_settings = 1,
        .unguarded = true,
        .device = self->devices[side]->entry.name};
    plx_run_options run = {.struct_size = sizeof run, .epochs = EPOCHS};
    plx_trainer *trainer;
    PLX_TRY(plx_trainer_create(&trainer, self->nets[side], &options, err));
    trainer->backend->variant = (unsigned)self->seed % (trainer->backend->n_variants + 1);
    plx_status st = plx_trainer_run(trainer, self->patterns, &run, err);
    plx_trainer_destroy(trainer);
    return st;
}

static plx_status recall(const trial *self, int side, plx_error *err) {
    plx_runner_options options = {.struct_size = sizeof options,
                                  .device = self->devices[side]->entry.name};
    plx_runner *runner;
    PLX_TRY(plx_runner_create(&runner, self->nets[side], &options, err));
    plx_status st = plx_runner_run(runner, self->inputs, N_PATTERNS, self->outputs[side], err);
    plx_runner_destroy(runner);
    return st;
}

/* |device - reference| / |reference| for the outputs. */
static double output_error(const trial *self) {
    double differences = 0, squares = 1e-30;
    for (size_t i = 0; i < N_PATTERNS * self->nets[0]->n_outputs; i++) {
        differences += pow(self->outputs[0][i] - self->outputs[1][i], 2);
        squares += pow(self->outputs[1][i], 2);
    }
    return sqrt(differences / squares);
}

/* The same for the changes of the weights. Small steps hardly move the outputs, so only this shows
 * a step of the wrong size. */
static double step_error(const trial *self) {
    double differences = 0, squares = 1e-30;
    for (int part = 0; part < PLX_N_PARTS; part++) {
        const plx_floats *start = &self->untrained.part[part];
        const float *device = self->nets[0]->weights.part[part].at;
        const float *reference = self->nets[1]->weights.part[part].at;
        for (size_t i = 0; i < start->count; i++) {
            differences += pow((double)device[i] - reference[i], 2);
            squares += pow((double)reference[i] - start->at[i], 2);
        }
    }
    return sqrt(differences / squares);
}

typedef struct errors {
    double outputs, steps;
} errors;

static plx_status compare(trial self, const plx_rule *rule, errors *found, plx_error *err) {
    self.devices[1] = &plx_device_reference;
    plx_status st = set_up(&self, self.seed, err);
    for (int side = 0; side < 2 && st == PLX_OK; side++) {
        if (rule) st = train(&self, side, rule, err);
        if (st == PLX_OK) st = recall(&self, side, err);
    }
    *found = st == PLX_OK ? (errors){output_error(&self), step_error(&self)} : (errors){NAN, NAN};
    plx_patterns_destroy(self.patterns);
    for (int i = 0; i < 2; i++) plx_net_destroy(self.nets[i]);
    plx_params_free(&self.untrained);
    plx_arena_free(&self.arena);
    return st;
}

plx_status plx_selftest_rule(const plx_device *device, const plx_rule *rule, double rate_factor,
                             const plx_listener *listener, plx_error *err) {
    const char *what = rule ? rule->entry.name : "inference";
    int n_nets = rule ? NETS_FOR_A_RULE : RECALL_NETS;
    errors worst = {0}, allowed = {rule ? 1e-3 : 1e-5, 2e-2}, found;
    for (int seed = 1; seed <= n_nets; seed++) {
        PLX_TRY(compare(
            (trial){.devices = {device}, .seed = (uint64_t)seed, .rate_factor = rate_factor}, rule,
            &found, err));
        if (!(found.steps <= allowed.steps))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "the weight changes of %s differ from the reference by %.2g on random "
                            "net %d; %g is allowed",
                            what, found.steps, seed, allowed.steps);
        if (!(found.outputs <= allowed.outputs))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "%s differs from the reference by %.2g on random net %d; %g is allowed",
                            what, found.outputs, seed, allowed.outputs);
        worst = (errors){fmax(worst.outputs, found.outputs), fmax(worst.steps, found.steps)};
    }
    if (rule)
        plx_tell(listener, PLX_NOTE,
                 "%s agrees with the reference within %.1e on %d random nets, and its weight "
                 "changes within %.1e",
                 what, worst.outputs, n_nets, worst.steps);
    else
        plx_tell(listener, PLX_NOTE, "%s agrees with the reference within %.1e on %d random nets",
                 what, worst.outputs, n_nets);
    return PLX_OK;
}

static plx_status check_functions(const plx_device *device, const plx_listener *listener,
                                  plx_error *err) {
    const plx_activation *function;
    size_t count = 0;
    errors found;
    for (size_t i = 0; (function = plx_activation_at(i)); i++) {
        if (function->extra > PLX_EXTRA_SOFTMAX) continue;
        PLX_TRY(
            compare((trial){.devices = {device}, .seed = i, .probes = true}, NULL, &found, err));
        if (!(found.outputs <= 1e-5))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "units with the activation %s differ from the reference by %.2g",
                            function->entry.name, found.outputs);
        count++;
    }
    plx_tell(listener, PLX_NOTE,
             "%zu activations agree with the reference, with each site and output function", count);
    return PLX_OK;
}

plx_status plx_selftest(const char *name, const plx_listener *listener, plx_error *err) {
    const plx_rule *rule;
    const plx_device *device;
    PLX_TRY(plx_device_find(name, &device, err));
    if (device->driver) PLX_TRY(plx_gpu_check(name, listener, err));
    PLX_TRY(plx_selftest_rule(device, NULL, 1, listener, err));
    PLX_TRY(check_functions(device, listener, err));
    for (size_t i = 0; (rule = plx_rule_at(i)); i++) {
        if (rule->is_special) continue;
        if (device->needs_batches && rule->has_fixed_batch && rule->batch == 1)
            plx_tell(listener, PLX_NOTE, "%s is not checked: it takes no batches",
                     rule->entry.name);
        else
            PLX_TRY(plx_selftest_rule(device, rule, 1, listener, err));
    }
    return PLX_OK;
}
