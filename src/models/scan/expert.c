/* Reading a model as an expert: its columns as a patch, and its net as a stack of layers. */
#include "models/scan/expert.h"

#include "core/error.h"
#include "data/projection.h"
#include "graph/fan_in.h"
#include "graph/gather.h"
#include "models/model.h"

#define unfit(err, ...) plx_fail(err, PLX_ERR_UNSUPPORTED, "the model cannot scan: " __VA_ARGS__)

static plx_status read_patch(plx_expert *e, const plx_model *model,
                             const plx_expert_options *options, plx_error *err) {
    const plx_projection_info *stage = plx_model_projection(model);
    size_t n = model->pipeline->n_encoded;
    size_t width = options->patch_width, height = options->patch_height;
    if (!width && !height && stage) width = stage->patch_width, height = stage->patch_height;
    if (!width && !height) {
        width = height = (size_t)round(sqrt((double)n));
        if (width * height != n)
            return unfit(err, "its %zu inputs are no square patch; give the patch's size", n);
    }
    PLX_TRY(plx_check_patch(width, height, err));
    if (width * height != n)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model has %zu inputs, not %zu x %zu", n, width,
                        height);
    e->info.patch_width = width, e->info.patch_height = height;
    return PLX_OK;
}

static plx_status make_layer(plx_expert *e, plx_plain_layer *layer, size_t n_units,
                             size_t n_sources, plx_error *err) {
    double *numbers = plx_arena_alloc(&e->owned, n_units, (2 + n_sources) * sizeof *numbers);
    if (!numbers) return plx_fail_memory(err);
    *layer = (plx_plain_layer){n_units, n_sources,        PLX_ACT_identity, numbers + 2 * n_units,
                               numbers, numbers + n_units};
    return PLX_OK;
}

static plx_status read_pipeline(plx_expert *e, const plx_model *model, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    const plx_projection_info *stage = plx_model_projection(model);
    size_t n = pipeline->n_features;
    if (stage && stage->normalisation)
        e->spread = sqrt(plx_spread_divisor(stage->normalisation, n));
    if (!(e->centres = plx_arena_alloc(&e->owned, 2 * n, sizeof(double))))
        return plx_fail_memory(err);
    e->scales = e->centres + n;
    for (size_t i = 0; i < n; i++) {
        const plx_field *field = &pipeline->features[i];
        if (e->spread > 0 && (field->center != 0 || field->scale != 1))
            return unfit(err, "it scales each pixel before it normalises the patch; train it with "
                              "--scaling none");
        e->centres[i] = field->center, e->scales[i] = field->scale;
    }
    if (!stage || !stage->matrix) return PLX_OK;
    PLX_TRY(make_layer(e, &e->map, stage->n_components, n, err));
    for (size_t i = 0; i < stage->n_components * n; i++) {
        e->map.weights[i] = stage->matrix[i];
        e->map.shifts[i / n] -= (double)stage->matrix[i] * stage->mean[i % n];
    }
    return PLX_OK;
}

/* The net's units, by their distance from the inputs. */
typedef struct stack {
    const plx_net *net;
    plx_fan_in links;
    plx_unit *order;
    uint32_t *depth, *place;
    size_t count, sizes[PLX_MAX_SCAN_LAYERS + 1], n_layers;
} stack;

static plx_status place_unit(stack *s, plx_unit unit, plx_error *err) {
    const plx_unit_record *record = &s->net->units[unit];
    size_t n_links = plx_fan_in_list(&s->links, unit);
    uint32_t below = n_links ? s->depth[s->links.list[0].source] : 0;
    for (size_t i = 0; i < n_links; i++) {
        const plx_unit_record *source = &s->net->units[s->links.list[i].source];
        if (s->depth[s->links.list[i].source] != below || source->role == PLX_CONSTANT ||
            plx_is_output(source) || source->output)
            return unfit(err, "its net is no plain stack of layers, as the links into unit %u show",
                         unit);
    }
    if (below == PLX_MAX_SCAN_LAYERS)
        return unfit(err, "it has more than %d layers", PLX_MAX_SCAN_LAYERS);
    if (!plx_gathers_plainly(s->net, unit) || record->output ||
        plx_activation_at(record->activation)->extra > PLX_EXTRA_SOFTMAX)
        return unfit(err, "unit %u is more than a function of its weighted sum", unit);
    s->depth[unit] = below + 1, s->place[unit] = (uint32_t)s->sizes[below + 1]++;
    s->n_layers = plx_max(s->n_layers, below + 1);
    return PLX_OK;
}

static plx_status copy_unit(plx_expert *e, stack *s, plx_unit unit, plx_error *err) {
    const plx_unit_record *record = &s->net->units[unit];
    plx_plain_layer *layer = &e->layers[s->depth[unit] - 1];
    plx_act act = plx_activation_at(record->activation)->act;
    size_t place = s->place[unit];
    if (place && act != layer->act)
        return unfit(err, "the units of its layer %u differ in their activation", s->depth[unit]);
    if (plx_is_output(record) != (s->depth[unit] == s->n_layers))
        return unfit(err, "its outputs are not its last layer");
    layer->act = act, layer->biases[place] = *plx_param(&s->net->weights, record->bias);
    for (size_t i = 0, n_links = plx_fan_in_list(&s->links, unit); i < n_links; i++)
        layer->weights[place * layer->n_sources + s->place[s->links.list[i].source]] +=
            *plx_param(&s->net->weights, s->links.list[i].address);
    return PLX_OK;
}

static plx_status read_net(plx_expert *e, stack *s, plx_error *err) {
    const plx_net *net = s->net;
    PLX_TRY(plx_fan_in_build(&s->links, net, err));
    if (!(s->order = plx_arena_alloc(&s->links.arena, net->n_units, 3 * sizeof *s->order)))
        return plx_fail_memory(err);
    s->depth = s->order + net->n_units, s->place = s->depth + net->n_units;
    PLX_TRY(plx_sort_units(&s->links, s->order, &s->count, err));
    for (plx_unit unit = 0; unit < net->n_units; unit++)
        if (plx_is_input(&net->units[unit])) s->place[unit] = (uint32_t)s->sizes[0]++;
    for (size_t i = 0; i < s->count; i++) PLX_TRY(place_unit(s, s->order[i], err));
    if (!s->n_layers || s->sizes[s->n_layers] != net->n_outputs)
        return unfit(err, "its outputs are not its last layer");
    for (e->n_layers = 0; e->n_layers < s->n_layers; e->n_layers++)
        PLX_TRY(make_layer(e, &e->layers[e->n_layers], s->sizes[e->n_layers + 1],
                           s->sizes[e->n_layers], err));
    for (size_t i = 0; i < s->count; i++) PLX_TRY(copy_unit(e, s, s->order[i], err));
    return PLX_OK;
}

/* Of two softmax outputs, one's share is the logistic of its lead over the other. */
static plx_status join_classes(plx_expert *e, const stack *s, const plx_field *target,
                               const char *label, plx_error *err) {
    plx_plain_layer *last = &e->layers[e->n_layers - 1];
    size_t places[2] = {0}, n_found = 0;
    uint32_t groups[2] = {0};
    for (plx_unit u = 0; u < s->net->n_units && n_found < 2; u++) {
        const plx_unit_record *unit = &s->net->units[u];
        if (plx_is_output(unit) && plx_activation_at(unit->activation)->extra == PLX_EXTRA_SOFTMAX)
            groups[n_found] = unit->group, places[n_found++] = s->place[u];
    }
    if (n_found != 2 || groups[0] != groups[1])
        return unfit(err, "its two classes are not one softmax");
    bool wants_first = label && strcmp(label, target->categories[0]) == 0;
    if (label && !wants_first && strcmp(label, target->categories[1]) != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "there is no class \"%.80s\"; the classes are %.80s and %.80s", label,
                        target->categories[0], target->categories[1]);
    double sign = places[!wants_first] ? 1 : -1;
    for (size_t i = 0; i < last->n_sources; i++)
        last->weights[i] = sign * (last->weights[last->n_sources + i] - last->weights[i]);
    last->biases[0] = sign * (last->biases[1] - last->biases[0]);
    last->n_units = 1, last->act = PLX_ACT_logistic, e->scale = 1;
    return PLX_OK;
}

static plx_status read_answer(plx_expert *e, const stack *s, const plx_model *model,
                              const char *label, plx_error *err) {
    const plx_field *target = model->pipeline->targets;
    if (plx_is_classifier(model)) return join_classes(e, s, target, label, err);
    if (label)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model has no classes to pick a label of");
    if (plx_activation_at(s->net->units[s->order[s->count - 1]].activation)->extra)
        return unfit(err, "its one output is a softmax, and so always 1");
    e->scale = 1 / target->scale, e->offset = target->center;
    return PLX_OK;
}

static plx_status check_model(const plx_model *model, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    if (model->kind->answerer)
        return unfit(err, "it is of the kind %s, and an expert is a feed-forward net",
                     model->kind->entry.name);
    PLX_TRY(plx_model_check_widths(model, err));
    if (pipeline->n_outputs != (plx_is_classifier(model) ? 2 : 1))
        return unfit(err, "it has %zu outputs, and an expert has one target or two classes",
                     pipeline->n_outputs);
    for (size_t i = 0; i < pipeline->n_features; i++)
        if (pipeline->features[i].categories || pipeline->features[i].flags_missing)
            return unfit(err,
                         "its column \"%.80s\" has categories or missing values, so it is no pixel",
                         pipeline->features[i].name);
    if (plx_has_shared_weights(model->net)) return unfit(err, "it is a time-delay net");
    return PLX_OK;
}

plx_status plx_expert_read(plx_expert *e, const plx_model *model, const plx_expert_options *options,
                           plx_error *err) {
    PLX_TRY(check_model(model, err));
    PLX_TRY(read_patch(e, model, options, err));
    PLX_TRY(read_pipeline(e, model, err));
    stack s = {.net = model->net};
    plx_status status = read_net(e, &s, err);
    if (status == PLX_OK) status = read_answer(e, &s, model, options->label, err);
    plx_fan_in_free(&s.links);
    if (status != PLX_OK || e->n_layers > 1) return status;
    /* The kernels expect a hidden layer, so a lone unit gets one that passes it on. */
    PLX_TRY(make_layer(e, &e->layers[e->n_layers++], 1, 1, err));
    e->layers[1].weights[0] = 1;
    return PLX_OK;
}
