#include "train/walk.h"

#include <string.h>

#include "core/error.h"

plx_status plx_walk_open(plx_walk *walk, const plx_net *net, plx_error *err) {
    if (plx_has_shared_weights(net))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "this method cannot work on shared weights");
    PLX_TRY(plx_interpreter_init(&walk->it, net, PLX_UPDATE_TOPOLOGICAL, 0, err));
    walk->inputs = plx_walk_alloc(walk, net->n_inputs, sizeof(float));
    walk->targets = plx_walk_alloc(walk, net->n_outputs, sizeof(float));
    walk->outputs = plx_walk_alloc(walk, net->n_outputs, sizeof(float));
    walk->errors = plx_walk_alloc(walk, net->n_units, sizeof(double));
    walk->deltas = plx_walk_alloc(walk, net->n_units, sizeof(double));
    if (!walk->it.arena.failed) return PLX_OK;
    plx_interpreter_free(&walk->it);
    return plx_fail_memory(err);
}

plx_status plx_walk_forward(plx_walk *walk, const plx_patterns *patterns, size_t index,
                            plx_error *err) {
    PLX_TRY(plx_patterns_fetch(patterns, index, walk->inputs, walk->targets, &walk->weight, err));
    plx_interpreter_step(&walk->it, walk->inputs, walk->outputs);
    plx_walk_clear(walk);
    return PLX_OK;
}

void plx_walk_clear(plx_walk *walk) {
    for (size_t u = 0; u < walk->it.n_units; u++) walk->errors[u] = walk->deltas[u] = 0;
}
