/* Weights and the optimizer's state, as arrays of the caller's. */
#include "plexa/state.h"

#include <string.h>

#include "core/error.h"
#include "graph/net.h"
#include "train/checkpoint.h"

plx_status plx_net_get_layer(const plx_net *net, size_t layer, size_t n_sources, size_t n_targets,
                             float *weights, float *biases, plx_error *err) {
    const plx_bundle *bundle = layer < net->n_bundles ? &net->bundles[layer] : NULL;
    bool is_whole = bundle && !bundle->absent && bundle->n_sources == n_sources &&
                    bundle->n_targets == n_targets;
    for (size_t t = 0; is_whole && t < n_targets; t++) is_whole = bundle->targets[t] != PLX_NO_UNIT;
    if (!is_whole)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the net has no whole layer %zu of %zu by %zu links",
                        layer, n_sources, n_targets);
    for (size_t s = 0; s < n_sources; s++)
        for (size_t t = 0; t < n_targets; t += PLX_PANEL)
            memcpy(weights + s * n_targets + t,
                   plx_param(&net->weights, plx_bundle_address(bundle, s, t)),
                   plx_min(PLX_PANEL, n_targets - t) * sizeof *weights);
    for (size_t t = 0; t < n_targets; t++)
        biases[t] = *plx_param(&net->weights, PLX_FIRST_BIAS + bundle->targets[t]);
    return PLX_OK;
}

/* With neither array it only counts. */
typedef struct copier {
    char *to;
    const char *from;
    size_t size;
} copier;

static void copy(copier *c, void *field, size_t size) {
    if (size && c->to) memcpy(c->to + c->size, field, size);
    if (size && c->from) memcpy(field, c->from + c->size, size);
    c->size += size;
}

static size_t copy_state(plx_checkpoint *at, copier c) {
    copy(&c, &at->steps, sizeof at->steps);
    copy(&c, at->scalars, sizeof at->scalars);
    for (size_t s = 0; s < at->n_states; s++)
        for (size_t p = 0; p < PLX_N_PARTS; p++)
            copy(&c, at->states[s].part[p].at, at->states[s].part[p].count * sizeof(float));
    return c.size;
}

static plx_status transfer(plx_checkpoint *at, copier c, size_t size, plx_error *err) {
    size_t needed = copy_state(at, (copier){0});
    if (size != needed)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the trainer's state has %zu bytes, not %zu", needed,
                        size);
    copy_state(at, c);
    return PLX_OK;
}

plx_status plx_trainer_save_state(plx_trainer *trainer, void *bytes, size_t *size, plx_error *err) {
    plx_checkpoint *at;
    PLX_TRY(plx_trainer_checkpoint(trainer, &at, err));
    if (!bytes) *size = copy_state(at, (copier){0});
    return transfer(at, (copier){.to = bytes}, *size, err);
}

plx_status plx_trainer_load_state(plx_trainer *trainer, const void *bytes, size_t size,
                                  plx_error *err) {
    plx_checkpoint *at;
    PLX_TRY(plx_trainer_checkpoint(trainer, &at, err));
    return transfer(at, (copier){.from = bytes}, size, err);
}
