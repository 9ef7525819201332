/* The wiring of the model's net. Its bundles are the direct links, and then each member's. */
#include "models/forecast/forecast.h"
#include "train/members.h"

static plx_status wire(plx_net *net, const plx_forecast_shape *shape, size_t n_members,
                       plx_error *err) {
    size_t n_inputs = shape->sizes[0], n_outputs = shape->sizes[shape->n_layers - 1];
    plx_unit_spec unit = {.struct_size = sizeof unit, .role = PLX_INPUT};
    plx_unit outputs, first;
    PLX_TRY(plx_net_add_units(net, n_inputs, &unit, NULL, err));
    unit =
        (plx_unit_spec){.struct_size = sizeof unit, .role = PLX_OUTPUT, .activation = "identity"};
    PLX_TRY(plx_net_add_units(net, n_outputs, &unit, &outputs, err));
    PLX_TRY(plx_net_connect(net, 0, n_inputs, outputs, n_outputs, NULL, err));
    for (uint32_t m = 0; m < n_members; m++)
        for (plx_unit n = 1, below = 0; n < shape->n_layers; n++, below = first) {
            unit = (plx_unit_spec){
                .struct_size = sizeof unit, .activation = shape->activation, .group = m};
            first = outputs;
            if (n + 1 < shape->n_layers)
                PLX_TRY(plx_net_add_units(net, shape->sizes[n], &unit, &first, err));
            PLX_TRY(plx_net_connect(net, below, shape->sizes[n - 1], first, shape->sizes[n], NULL,
                                    err));
        }
    return PLX_OK;
}

plx_status plx_forecast_net(plx_net **out, const plx_forecast_shape *shape, size_t n_members,
                            plx_error *err) {
    PLX_TRY(plx_net_check_layers(shape->sizes, shape->n_layers, err));
    PLX_TRY(plx_net_create(out, err));
    plx_status status = wire(*out, shape, n_members, err);
    if (status == PLX_OK) return PLX_OK;
    plx_net_destroy(*out);
    *out = NULL;
    return status;
}

bool plx_forecast_read_shape(plx_forecast_shape *shape, const plx_net *net, size_t n_members) {
    size_t each = net->n_bundles ? (net->n_bundles - 1) / n_members : 0;
    if (each < 2 || each > FORECAST_MAX_LAYERS + 1 || net->n_bundles != 1 + n_members * each)
        return false;
    *shape = (plx_forecast_shape){.sizes = {net->n_inputs}, .n_layers = each + 1};
    for (size_t n = 1; n <= each; n++) shape->sizes[n] = net->bundles[n].n_targets;
    size_t n_links = 0;
    for (size_t b = 0; b < net->n_bundles; b++) {
        size_t n = b ? (b - 1) % each : 0;
        n_links += net->bundles[b].n_sources * net->bundles[b].n_targets;
        if (net->bundles[b].n_sources != shape->sizes[n] ||
            net->bundles[b].n_targets != shape->sizes[b ? n + 1 : each])
            return false;
    }
    if (n_links != net->n_links || net->n_singles || shape->sizes[each] != net->n_outputs)
        return false;
    const plx_entry *function =
        plx_activation_entry(net->units[*net->bundles[1].targets].activation);
    shape->activation = function ? function->name : NULL;
    return function;
}

/* Uniform within 1 / sqrt(fan-in). */
void plx_forecast_draw(plx_net *member, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_WEIGHTS, 0);
    for (const plx_bundle *b = member->bundles; b + 1 < member->bundles + member->n_bundles; b++) {
        float range = 1 / sqrtf((float)b->n_sources);
        for (size_t t = 0; t < b->n_targets; t++) {
            *plx_param(&member->weights, member->units[b->targets[t]].bias) =
                range * plx_random_signed(&random);
            for (size_t s = 0; s < b->n_sources; s++)
                *plx_param(&member->weights, plx_bundle_address(b, s, t)) =
                    range * plx_random_signed(&random);
        }
    }
    member->weights_version++;
}

void plx_forecast_assemble(plx_net *net, const plx_member *members, size_t count,
                           const float *linear, plx_shares shares) {
    const plx_bundle *to = net->bundles;
    for (size_t t = 0; t < to->n_targets; t++) {
        *plx_param(&net->weights, net->units[to->targets[t]].bias) = 0;
        for (size_t s = 0; s < to->n_sources; s++)
            *plx_param(&net->weights, plx_bundle_address(to, s, t)) =
                (float)shares.linear * linear[s * to->n_targets + t];
    }
    for (const plx_member *member = members; member < members + count; member++)
        for (size_t b = 0; b < member->net.n_bundles; b++) {
            const plx_net *own = &member->net;
            bool is_last = b + 1 == own->n_bundles;
            float factor = is_last ? (float)(shares.nets / (double)count) : 1;
            const float *from = plx_param(&own->weights, own->bundles[b].first);
            float *weights = plx_param(&net->weights, (++to)->first);
            for (size_t i = 0; i < plx_bundle_size(to); i++) weights[i] = factor * from[i];
            for (size_t t = 0; t < to->n_targets; t++) {
                float *bias = plx_param(&net->weights, net->units[to->targets[t]].bias);
                *bias =
                    (is_last ? *bias : 0) +
                    factor * *plx_param(&own->weights, own->units[own->bundles[b].targets[t]].bias);
            }
        }
    net->weights_version++;
}
