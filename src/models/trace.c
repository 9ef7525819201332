#include "plexa/trace.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/options.h"
#include "graph/interpreter.h"
#include "models/objective.h"

typedef struct tracing {
    const plx_model *model;
    plx_binding *binding;
    plx_interpreter it;
    float *inputs, *outputs, *wanted; /* in the order of a pattern */
    float *targets, *deltas;          /* by unit */
    double *errors, *exact_deltas;
} tracing;

static bool allocate(tracing *t) {
    plx_arena *arena = &t->it.arena;
    size_t n_units = t->model->net->n_units;
    float **arrays[] = {&t->inputs, &t->outputs, &t->wanted, &t->targets, &t->deltas};
    for (size_t i = 0; i < PLX_COUNT_OF(arrays); i++)
        *arrays[i] = plx_arena_alloc(arena, n_units, sizeof(float));
    t->errors = plx_arena_alloc(arena, n_units, sizeof(double));
    t->exact_deltas = plx_arena_alloc(arena, n_units, sizeof(double));
    return !arena->failed;
}

static bool has_target(const plx_binding *binding, size_t row) {
    for (size_t i = 0; binding->targets && i < binding->n_rows; i++)
        if (binding->rows[i] == row) return true;
    return false;
}

static void send_back(tracing *t) {
    plx_interpreter *it = &t->it;
    plx_objective objective = plx_recipe_objective(&t->model->recipe, it->head.has_softmax);
    plx_interpreter_loss(it, &objective, t->wanted, 1, t->exact_deltas);
    plx_interpreter_backward(it, NULL, t->errors, t->exact_deltas);
    for (size_t n = 0; n < it->n_ordered; n++)
        t->deltas[it->order[n]] = (float)t->exact_deltas[it->order[n]];
}

static void follow(tracing *t, size_t row) {
    plx_interpreter *it = &t->it;
    for (size_t u = 0; u < it->n_units; u++) it->sums[u] = t->targets[u] = t->deltas[u] = NAN;
    plx_binding_inputs(t->binding, row, t->inputs);
    plx_interpreter_step(it, t->inputs, t->outputs);
    if (!has_target(t->binding, row)) return;
    plx_binding_targets(t->binding, row, t->wanted);
    for (size_t k = 0; k < it->head.count; k++) t->targets[it->head.outputs[k].unit] = t->wanted[k];
    if (it->update == PLX_UPDATE_TOPOLOGICAL) send_back(t);
}

static void hand_out(float *to, const float *from, size_t count) {
    if (to) memcpy(to, from, count * sizeof *to);
}

plx_status plx_model_trace(const plx_model *model, const plx_data *data, size_t row,
                           const plx_trace *given, plx_error *err) {
    plx_trace trace;
    tracing t = {.model = model};
    const plx_net *net = model->net;
    const plx_pipeline *pipeline = model->pipeline;
    PLX_TRY(plx_options_read(&trace, given, err));
    PLX_TRY(plx_model_check_answers(model, err));
    PLX_TRY(plx_model_check_widths(model, err));
    if (row >= plx_data_row_count(data))
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no row %zu; the table has %zu", row + 1,
                        plx_data_row_count(data));
    if (net->n_inputs != pipeline->n_inputs)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "one row does not fill this net's inputs");
    bool learns_targets =
        pipeline->n_targets && pipeline->n_outputs == net->n_outputs && !model->kind->answerer;
    if (!learns_targets || plx_binding_create(&t.binding, pipeline, data, true, NULL, NULL))
        PLX_TRY(plx_binding_create(&t.binding, pipeline, data, false, NULL, err));
    /* The topological order skips units that reach no output, which in a map would be all. */
    plx_update update = net->n_outputs ? plx_update_of(net) : PLX_UPDATE_SERIAL;
    plx_status status = plx_interpreter_init(&t.it, net, update, model->seed, err);
    if (status == PLX_OK) {
        if (allocate(&t)) {
            follow(&t, row);
            hand_out(trace.sums, t.it.sums, net->n_units);
            hand_out(trace.activations, t.it.activations, net->n_units);
            hand_out(trace.outputs, t.it.outputs, net->n_units);
            hand_out(trace.targets, t.targets, net->n_units);
            hand_out(trace.deltas, t.deltas, net->n_units);
        } else {
            status = plx_fail_memory(err);
        }
        plx_interpreter_free(&t.it);
    }
    plx_binding_destroy(t.binding);
    return status;
}
