/* A runner: a back end for a feed-forward pass, or the interpreter where state or order matter. */
#include "plexa/runner.h"

#include "backend/devices.h"
#include "backend/time.h"
#include "core/error.h"
#include "core/options.h"
#include "graph/interpreter.h"
#include "graph/spread.h"
#include "runtime/float_mode.h"

struct plx_runner {
    const plx_net *net;
    const plx_device *device;
    plx_pool *pool;
    plx_update update;
    uint64_t seed;
    size_t n_sparse; /* in the rows that the back end was made for */
    bool is_interpreted;
    plx_backend *backend;
    plx_interpreter it;
    uint64_t structure_version, weights_version;
};

static bool may_interpret(const plx_runner *runner) {
    return runner->device == &plx_device_auto || runner->device == &plx_device_reference;
}

static plx_status build_interpreter(plx_runner *runner, plx_error *err) {
    plx_interpreter next;
    PLX_TRY(plx_interpreter_init(&next, runner->net, runner->update, runner->seed, err));
    plx_interpreter_inherit(&next, &runner->it);
    plx_interpreter_free(&runner->it);
    runner->it = next;
    return PLX_OK;
}

static plx_status build_backend(plx_runner *runner, plx_error *err) {
    plx_backend *next;
    plx_backend_setup setup = {
        .net = runner->net, .pool = runner->pool, .n_sparse = runner->n_sparse};
    if (runner->update == PLX_UPDATE_CONTEXT) setup.timing.recurrence = PLX_BY_CONTEXTS;
    if (runner->update == PLX_UPDATE_BPTT) setup.timing.recurrence = PLX_SLIDING;
    PLX_TRY(plx_backend_create(&next, runner->device->entry.name, &setup, err));
    plx_backend_destroy(runner->backend);
    runner->backend = next;
    return PLX_OK;
}

static plx_status build(plx_runner *runner, plx_error *err) {
    plx_status st = runner->is_interpreted ? PLX_OK : build_backend(runner, err);
    if (st == PLX_ERR_UNSUPPORTED && runner->update && may_interpret(runner)) {
        plx_backend_destroy(runner->backend);
        runner->backend = NULL, runner->is_interpreted = true;
    }
    PLX_TRY(runner->is_interpreted ? build_interpreter(runner, err) : st);
    runner->structure_version = runner->net->structure_version;
    runner->weights_version = runner->net->weights_version;
    return PLX_OK;
}

static plx_status follow_edits(plx_runner *runner, plx_error *err) {
    if (runner->structure_version != runner->net->structure_version) return build(runner, err);
    if (runner->backend && runner->weights_version != runner->net->weights_version)
        runner->backend->ops->load(runner->backend);
    runner->weights_version = runner->net->weights_version;
    return PLX_OK;
}

static plx_status find_update(const plx_net *net, const char *name, size_t *update,
                              plx_error *err) {
    *update = PLX_UPDATE_TOPOLOGICAL;
    if (name) return plx_entry_find(plx_update_entry, "update order", name, update, err);
    name = plx_net_attribute(net, "update");
    if (!name || plx_entry_find(plx_update_entry, "", name, update, NULL) == PLX_OK) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "the net uses the update function %.80s, which this version can load and save "
                    "but not run",
                    name);
}

static plx_status configure(plx_runner *runner, const plx_runner_options *options, plx_error *err) {
    size_t update;
    PLX_TRY(plx_device_find(options->device, &runner->device, err));
    PLX_TRY(find_update(runner->net, options->update, &update, err));
    runner->update = plx_update_meaning(update);
    runner->seed = options->seed;
    runner->n_sparse = options->n_sparse;
    if (runner->n_sparse > runner->net->n_inputs)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%zu sparse inputs, but the net has only %zu inputs",
                        runner->n_sparse, runner->net->n_inputs);
    bool recurs = runner->update == PLX_UPDATE_CONTEXT || runner->update == PLX_UPDATE_BPTT;
    runner->is_interpreted =
        options->keep_state || (!recurs && runner->update != PLX_UPDATE_TOPOLOGICAL);
    if (runner->is_interpreted && !may_interpret(runner))
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "the %s device runs only topological passes, and keeps no state",
                        runner->device->entry.name);
    return plx_pool_create(&runner->pool, options->threads ? options->threads : 1, err);
}

plx_status plx_runner_create(plx_runner **out, const plx_net *net, const plx_runner_options *given,
                             plx_error *err) {
    plx_runner_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_net_check_whole(net, err));
    plx_runner *runner = plx_calloc(1, sizeof *runner);
    if (!runner) return plx_fail_memory(err);
    runner->net = net;
    plx_status st = configure(runner, &options, err);
    if (st == PLX_OK) st = build(runner, err);
    if (st == PLX_OK)
        *out = runner;
    else
        plx_runner_destroy(runner);
    return st;
}

void plx_runner_destroy(plx_runner *runner) {
    if (!runner) return;
    plx_backend_destroy(runner->backend);
    plx_interpreter_free(&runner->it);
    plx_pool_destroy(runner->pool);
    free(runner);
}

static inline plx_status run(plx_runner *runner, const float *inputs, const plx_sparse_rows *sparse,
                             size_t count, float *outputs, plx_error *err) {
    const plx_net *net = runner->net;
    if (runner->n_sparse != plx_sparse_width(sparse)) {
        runner->n_sparse = plx_sparse_width(sparse);
        runner->structure_version = net->structure_version - 1; /* so that it is built anew */
    }
    PLX_TRY(follow_edits(runner, err));
    if (sparse && !runner->backend)
        return plx_fail(
            err, PLX_ERR_UNSUPPORTED,
            "a runner that keeps its state, or has this update order, takes no sparse rows");
    plx_float_mode callers = plx_flush_denormals();
    if (runner->backend)
        runner->backend->ops->infer(runner->backend, inputs, sparse, count, outputs);
    else
        for (size_t i = 0; i < count; i++)
            plx_interpreter_step(&runner->it, inputs + i * net->n_inputs,
                                 outputs + i * net->n_outputs);
    plx_float_mode_set(callers);
    return runner->backend ? plx_backend_status(runner->backend, err) : PLX_OK;
}

plx_status plx_runner_run(plx_runner *runner, const float *inputs, size_t count, float *outputs,
                          plx_error *err) {
    return run(runner, inputs, NULL, count, outputs, err);
}

plx_status plx_runner_run_sparse(plx_runner *runner, const float *inputs,
                                 const plx_sparse_rows *sparse, size_t count, float *outputs,
                                 plx_error *err) {
    PLX_TRY(plx_sparse_check(sparse, count, runner->net->n_inputs, err));
    if (!inputs && sparse->n_columns < runner->net->n_inputs)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the inputs before the sparse ones are missing");
    return run(runner, inputs, sparse, count, outputs, err);
}

static plx_status reach_state(plx_runner *runner, plx_error *err) {
    if (runner->is_interpreted) return follow_edits(runner, err);
    return plx_fail(err, PLX_ERR_ARGUMENT, "the runner was made without keep_state");
}

plx_status plx_runner_get_state(plx_runner *runner, float *activations, float *outputs,
                                plx_error *err) {
    PLX_TRY(reach_state(runner, err));
    size_t bytes = runner->it.n_units * sizeof(float);
    if (activations) memcpy(activations, runner->it.activations, bytes);
    if (outputs) memcpy(outputs, runner->it.outputs, bytes);
    return PLX_OK;
}

plx_status plx_runner_set_state(plx_runner *runner, const float *activations, const float *outputs,
                                plx_error *err) {
    if (runner->backend && runner->update && !activations && !outputs) {
        PLX_TRY(follow_edits(runner, err));
        if (runner->backend) plx_time_reset(runner->backend);
        if (runner->backend) return PLX_OK;
    }
    PLX_TRY(reach_state(runner, err));
    plx_interpreter_set_state(&runner->it, activations, outputs);
    return PLX_OK;
}

const char *plx_runner_device(const plx_runner *runner) {
    return runner->backend ? runner->backend->name : "reference";
}

size_t plx_runner_threads(const plx_runner *runner) { return plx_pool_workers(runner->pool); }
