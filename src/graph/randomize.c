#include <math.h>

#include "core/error.h"
#include "graph/fan_in.h"
#include "graph/spread.h"
#include "math/philox.h"

/* A stream for each unit, so that the draws do not depend on how the links are stored. */
static void draw_unit(plx_net *net, plx_fan_in *index, plx_unit unit, uint64_t seed, float range,
                      size_t fan_out) {
    plx_random random = plx_random_start(seed, PLX_DRAW_WEIGHTS, unit);
    size_t count = plx_fan_in_list(index, unit);
    if (range == 0) range = sqrtf(6.0f / (float)(plx_max(count, 1) + fan_out));
    *plx_param(&net->weights, net->units[unit].bias) = range * plx_random_signed(&random);
    for (size_t i = 0; i < count; i++) {
        float weight = range * plx_random_signed(&random);
        if (!index->list[i].frozen && plx_net_holds(net, index->list[i].address))
            *plx_param(&net->weights, index->list[i].address) = weight;
    }
}

plx_status plx_net_randomize(plx_net *net, uint64_t seed, float range, plx_error *err) {
    if (!(range >= 0 && isfinite(range)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the range of the weights must be 0 or more");
    plx_fan_in index;
    PLX_TRY(plx_fan_in_build(&index, net, err));
    uint32_t *sent = plx_arena_alloc(&index.arena, net->n_units, sizeof *sent);
    for (plx_unit u = 0; sent && u < net->n_units; u++)
        for (size_t i = plx_fan_in_list(&index, u); i--;) sent[index.list[i].source]++;
    for (plx_unit u = 0; sent && u < net->n_units; u++) {
        if (net->units[u].frozen || net->units[u].role == PLX_INPUT ||
            net->units[u].role == PLX_CONSTANT)
            continue;
        /* A layer's fan-out, in Glorot's sense, is the number of links that its sources send. */
        size_t fan_out = 0;
        for (size_t i = plx_fan_in_list(&index, u); i--;)
            fan_out = plx_max(fan_out, sent[index.list[i].source]);
        draw_unit(net, &index, u, seed, range, fan_out);
    }
    plx_status st = sent ? PLX_OK : plx_fail_memory(err);
    plx_fan_in_free(&index);
    net->weights_version++;
    return st;
}
