/* Sets of weights, between their panels in memory and plain rows in a file. */
#include <string.h>

#include "formats/plx/net.h"
#include "graph/spread.h"

static void put_param(plx_tensor_writer *writer, const plx_floats *part, size_t index) {
    float value = index < part->count ? part->at[index] : 0;
    plx_tensor_put(writer, &value, sizeof value);
}

static size_t bundled_index(const plx_bundle *bundle, size_t source, size_t target) {
    return plx_bundle_address(bundle, source, target) - PLX_FIRST_BUNDLED;
}

/* In a net that is spread, a weight is 0 on all ranks but one, so their sum is the weight. */
static void write_bundle(plx_tensor_writer *writer, const plx_net *net, const plx_bundle *bundle,
                         const plx_floats *part) {
    enum { CHUNK = 8192 };
    float chunk[CHUNK];
    size_t count = 0;
    for (size_t s = 0; s < bundle->n_sources; s++)
        for (size_t t = 0; t < bundle->n_targets; t++) {
            size_t index = plx_bundle_has(bundle, s, t) ? bundled_index(bundle, s, t) : SIZE_MAX;
            chunk[count++] = index < part->count ? part->at[index] : 0;
            if (count < CHUNK && (s + 1 < bundle->n_sources || t + 1 < bundle->n_targets)) continue;
            if (net->grid) plx_sum_floats(&net->grid->block.sums, chunk, count);
            plx_tensor_put(writer, chunk, count * sizeof *chunk);
            count = 0;
        }
}

void plx_write_params(plx_tensor_writer *writer, const plx_net_image *image, const char *name,
                      const plx_params *params) {
    const plx_net *net = image->net;
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, net->n_units, 0}, "%s.biases", name))
        for (size_t u = 0; u < net->n_units; u++)
            put_param(writer, &params->part[PLX_BIASES], net->units[u].bias - PLX_FIRST_BIAS);
    if (image->n_singles &&
        plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_F32, image->n_singles, 0}, "%s.links", name))
        for (size_t i = 0; i < net->n_singles; i++)
            if (!net->singles[i].removed) put_param(writer, &params->part[PLX_SINGLES], i);
    for (size_t b = 0; b < net->n_bundles; b++) {
        const plx_bundle *bundle = &net->bundles[b];
        plx_shape shape = {PLX_DTYPE_F32, bundle->n_sources, bundle->n_targets};
        if (!plx_tensor_begin(writer, shape, "%s.bundle%zu", name, b)) continue;
        write_bundle(writer, net, bundle, &params->part[PLX_BUNDLES]);
    }
}

static plx_status read_part(plx_container *file, plx_floats *part, const char *name,
                            const char *part_name) {
    plx_tensor tensor;
    PLX_TRY(plx_tensor_find(file, &tensor, (plx_shape){PLX_DTYPE_F32, part->count, 0},
                            part->count > 0, "%s.%s", name, part_name));
    if (tensor.rows) memcpy(part->at, tensor.bytes, tensor.rows * sizeof(float));
    return PLX_OK;
}

static bool is_whole(const plx_bundle *bundle) {
    for (size_t s = 0; s < bundle->n_sources; s++)
        if (bundle->sources[s] == PLX_NO_UNIT) return false;
    for (size_t t = 0; t < bundle->n_targets; t++)
        if (bundle->targets[t] == PLX_NO_UNIT) return false;
    return !bundle->absent;
}

/* A panel's row at a time, or where links are missing a link at a time. */
static void read_bundle(const plx_net *net, size_t b, const unsigned char *rows, float *bundled) {
    const plx_bundle *bundle = &net->bundles[b];
    plx_share sources = plx_own_units(net, b, false), targets = plx_own_units(net, b, true);
    size_t width = bundle->n_targets, run = is_whole(bundle) ? PLX_PANEL : 1;
    for (size_t s = sources.first; s < sources.first + sources.count; s++)
        for (size_t t = targets.first; t < targets.first + targets.count; t += run)
            if (plx_bundle_has(bundle, s, t))
                memcpy(bundled + bundled_index(bundle, s, t),
                       rows + (s * width + t) * sizeof(float),
                       plx_min(run, width - t) * sizeof(float));
}

/* Nothing has been removed from a net that was just read, so biases and links lie in order. */
plx_status plx_read_params(plx_container *file, const plx_net *net, const char *name,
                           plx_params *params) {
    if (!plx_params_fit(params, &net->weights)) return plx_fail_memory(file->err);
    PLX_TRY(read_part(file, &params->part[PLX_BIASES], name, "biases"));
    PLX_TRY(read_part(file, &params->part[PLX_SINGLES], name, "links"));
    for (size_t b = 0; b < net->n_bundles; b++) {
        const plx_bundle *bundle = &net->bundles[b];
        plx_shape shape = {PLX_DTYPE_F32, bundle->n_sources, bundle->n_targets};
        plx_tensor tensor;
        PLX_TRY(plx_tensor_find(file, &tensor, shape, true, "%s.bundle%zu", name, b));
        read_bundle(net, b, tensor.bytes, params->part[PLX_BUNDLES].at);
    }
    return PLX_OK;
}
