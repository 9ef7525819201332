/* The wiring of a member and of the bag, and a member's first weights.
 *
 *   dense inputs ----------------------------> gates --+
 *   a number's rank -> 16 cosines -> 3 sums -> gates --+-> hidden layers -> outputs
 *   categories ----------------------------------------+ */
#include "core/error.h"
#include "math/philox.h"
#include "models/tabular/tabular.h"

enum { WAVES = PLX_PANEL, EMBEDDING = 3 };

typedef struct layer {
    plx_unit first;
    size_t count;
} layer;

/* After a failure the calls do nothing. */
typedef struct builder {
    plx_net *net;
    const plx_design *design;
    const plx_pipeline *pipeline;
    size_t member;
    plx_status status;
    plx_error *err;
} builder;

/* Lists the inputs that are embedded, if `inputs` is not NULL, and counts them. */
static size_t list_embedded(const plx_pipeline *pipeline, size_t *inputs) {
    size_t count = 0;
    for (size_t i = 0; i < (pipeline->projection ? pipeline->n_inputs : pipeline->n_features);
         i++) {
        const plx_field *field = pipeline->projection ? NULL : &pipeline->features[i];
        if (field && (field->categories || (field->is_squashed && !field->has_rank))) continue;
        if (inputs) inputs[count] = field ? field->first + field->has_rank : i;
        count++;
        for (size_t c = 0; field && c < plx_count_cycles(field->cycles); c++, count++)
            if (inputs) inputs[count] = plx_phase_unit(field, c);
    }
    return count;
}

size_t plx_count_embedded(const plx_design *design, const plx_pipeline *pipeline) {
    return design->p[TABULAR_FREQUENCY] != 0 ? list_embedded(pipeline, NULL) : 0;
}

static layer add_layer(builder *b, size_t count, plx_role role, const char *activation,
                       uint32_t group) {
    layer added = {(plx_unit)b->net->n_units, count};
    plx_unit_spec spec = {.struct_size = sizeof spec,
                          .role = role,
                          .activation = activation,
                          .group = group ? (uint32_t)b->member * TABULAR_GROUPS + group : 0};
    if (b->status == PLX_OK && count)
        b->status = plx_net_add_units(b->net, count, &spec, NULL, b->err);
    return added;
}

static void add_link(builder *b, size_t source, size_t target) {
    if (b->status == PLX_OK)
        b->status =
            plx_net_add_link(b->net, (plx_unit)source, (plx_unit)target, 0, 0, NULL, b->err);
}

static void connect(builder *b, layer from, layer to) {
    if (b->status == PLX_OK && from.count)
        b->status =
            plx_net_connect(b->net, from.first, from.count, to.first, to.count, NULL, b->err);
}

static layer add_gates(builder *b, layer from, uint32_t group) {
    layer gates = add_layer(b, from.count, PLX_HIDDEN, "identity", group);
    for (size_t i = 0; i < from.count; i++) add_link(b, from.first + i, gates.first + i);
    return gates;
}

static layer add_embeddings(builder *b) {
    size_t count = plx_count_embedded(b->design, b->pipeline);
    size_t *inputs = plx_calloc(count + 1, sizeof *inputs);
    if (!inputs) {
        b->status = plx_fail_memory(b->err);
        return (layer){0};
    }
    if (count) list_embedded(b->pipeline, inputs);
    layer waves = add_layer(b, count * WAVES, PLX_HIDDEN, "cosine", TABULAR_WAVES);
    layer sums = add_layer(b, count * EMBEDDING, PLX_HIDDEN, "identity", TABULAR_EMBEDDINGS);
    for (size_t i = 0; i < waves.count; i++) add_link(b, inputs[i / WAVES], waves.first + i);
    for (size_t i = 0; i < sums.count * WAVES; i++)
        add_link(b, waves.first + i / WAVES / EMBEDDING * WAVES + i % WAVES,
                 sums.first + i / WAVES);
    free(inputs);
    return add_gates(b, sums, TABULAR_EMBEDDING_GATES);
}

static const char *activation_of(plx_loss link, const char *linear) {
    return link == PLX_LOSS_CROSS_ENTROPY ? "softmax"
           : link == PLX_LOSS_MULTI_LABEL ? "logistic"
           : link == PLX_LOSS_POISSON     ? "exp"
                                          : linear;
}

/* Each target of classes beyond the first is a softmax group of its own. */
static layer add_outputs(builder *b, plx_role role, const char *linear, uint32_t group) {
    const plx_pipeline *pipeline = b->pipeline;
    size_t n_classed = plx_class_targets(pipeline);
    plx_loss loss = b->design->loss;
    layer all = add_layer(b, pipeline->n_targets - n_classed, role,
                          activation_of(plx_link_of(pipeline, loss, 0), linear), group);
    for (uint32_t t = 0; t < n_classed; t++)
        add_layer(b, pipeline->targets[t].width, role, "softmax", t ? TABULAR_GROUPS + t : group);
    all.count = pipeline->n_outputs;
    return all;
}

/* In a bag its outputs are hidden, and give logits. */
static void add_member(builder *b, plx_role role) {
    const plx_design *design = b->design;
    size_t n_sparse = b->pipeline->n_sparse, n_dense = b->pipeline->n_inputs - n_sparse;
    layer gates = add_gates(b, (layer){0, n_dense}, TABULAR_GATES);
    layer below[] = {gates, add_embeddings(b), {(plx_unit)n_dense, n_sparse}};
    for (uint32_t i = 0; i <= design->n_hidden; i++) {
        layer next = i < design->n_hidden ? add_layer(b, design->hidden[i], PLX_HIDDEN,
                                                      design->activation, TABULAR_HIDDEN + i)
                     : role == PLX_OUTPUT
                         ? add_outputs(b, role, "identity", TABULAR_OUTPUTS)
                         : add_layer(b, b->pipeline->n_outputs, role, "identity", TABULAR_OUTPUTS);
        for (size_t from = 0; from < (i ? 1 : PLX_COUNT_OF(below)); from++)
            connect(b, below[from], next);
        below[0] = next;
    }
}

static void set_attribute(builder *b, const char *key, const char *value) {
    if (b->status == PLX_OK && value) b->status = plx_net_set_attribute(b->net, key, value, b->err);
}

static plx_status start_net(builder *b) {
    PLX_TRY(plx_net_create(&b->net, b->err));
    add_layer(b, b->pipeline->n_inputs, PLX_INPUT, NULL, 0);
    return PLX_OK;
}

static plx_status finish_net(const builder *b, plx_net **out) {
    if (b->status != PLX_OK) plx_net_destroy(b->net);
    *out = b->status == PLX_OK ? b->net : NULL;
    return b->status;
}

plx_status plx_member_net(plx_net **out, const plx_design *design, const plx_pipeline *pipeline,
                          plx_error *err) {
    builder b = {.design = design, .pipeline = pipeline, .err = err};
    PLX_TRY(start_net(&b));
    add_member(&b, PLX_OUTPUT);
    return finish_net(&b, out);
}

/* A regression's head ends in a ramp, which keeps it near the range of the targets. */
plx_status plx_bag_net(plx_net **out, const plx_design *design, const plx_pipeline *pipeline,
                       plx_error *err) {
    builder b = {.design = design, .pipeline = pipeline, .err = err};
    PLX_TRY(start_net(&b));
    size_t count = plx_design_members(design), width = pipeline->n_outputs;
    for (; b.member < count; b.member++) add_member(&b, PLX_HIDDEN);
    b.member = 0;
    bool is_poisson = design->loss == PLX_LOSS_POISSON;
    layer head = add_outputs(&b, is_poisson ? PLX_HIDDEN : PLX_OUTPUT, "ramp", 0);
    layer ramps = add_layer(&b, is_poisson ? width : 0, PLX_OUTPUT, "ramp", 0);
    for (size_t k = 0; k < ramps.count; k++) add_link(&b, head.first + k, ramps.first + k);
    set_attribute(&b, "optimizer", design->optimizer);
    set_attribute(&b, "metric", design->metric);
    for (size_t m = 0, size = (head.first - pipeline->n_inputs) / count; m < count; m++)
        for (size_t k = 0; k < width; k++)
            add_link(&b, pipeline->n_inputs + (m + 1) * size - width + k, head.first + k);
    return finish_net(&b, out);
}

void plx_read_shape(plx_design *design, const plx_net *net) {
    uint32_t last = 0;
    bool has_waves = false;
    memset(design->hidden, 0, sizeof design->hidden);
    design->n_hidden = 0;
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++) {
        if (unit->role == PLX_OUTPUT) continue;
        last = unit->group > last ? unit->group : last;
        has_waves |= unit->group == TABULAR_WAVES;
        if (unit->group < TABULAR_HIDDEN || unit->group >= TABULAR_GROUPS) continue;
        design->n_hidden = plx_max(design->n_hidden, unit->group - TABULAR_HIDDEN + 1);
        design->hidden[unit->group - TABULAR_HIDDEN]++;
        const plx_entry *function = plx_activation_entry(unit->activation);
        if (function) design->activation = function->name;
    }
    design->p[TABULAR_MEMBERS] = (double)plx_min(last / TABULAR_GROUPS + 1, net->n_bundles + 1);
    if (has_waves != (design->p[TABULAR_FREQUENCY] != 0)) design->p[TABULAR_FREQUENCY] = has_waves;
}

/* A row has one input of each column of categories, however many there are. */
static double fan_in(const plx_design *design, const plx_pipeline *pipeline, size_t depth) {
    if (depth) return (double)design->hidden[depth - 1];
    size_t count = pipeline->n_inputs - pipeline->n_sparse;
    for (size_t f = 0; pipeline->n_sparse && f < pipeline->n_features; f++)
        if (pipeline->features[f].first >= pipeline->n_inputs - pipeline->n_sparse)
            count += plx_min(pipeline->features[f].width, 8);
    return (double)(count + EMBEDDING * plx_count_embedded(design, pipeline));
}

/* The sum of four uniform draws is near enough, and needs no function that differs by platform. */
static float draw_normal(plx_random *random) {
    float sum = 0;
    for (int i = 0; i < 4; i++) sum += plx_random_signed(random);
    return sum * 0.8660254f;
}

void plx_draw_member(plx_net *member, const plx_design *design, const plx_pipeline *pipeline,
                     const float *logits, uint64_t seed) {
    plx_random random = plx_random_start(seed, PLX_DRAW_WEIGHTS, 0);
    float frequency = (float)(2 * M_PI * design->p[TABULAR_FREQUENCY]);
    for (plx_address link = 0; link < member->n_singles; link++) {
        uint32_t group = member->units[member->singles[link].port].group;
        *plx_param(&member->weights, link) =
            group == TABULAR_WAVES        ? frequency * draw_normal(&random)
            : group == TABULAR_EMBEDDINGS ? plx_random_signed(&random) / 4
                                          : 1;
    }
    for (const plx_unit_record *unit = member->units; unit < member->units + member->n_units;
         unit++)
        *plx_param(&member->weights, unit->bias) =
            unit->group == TABULAR_WAVES    ? (float)M_PI * plx_random_signed(&random)
            : unit->role == PLX_OUTPUT      ? *logits++
            : unit->group >= TABULAR_HIDDEN ? draw_normal(&random) / 2
                                            : 0;
    for (const plx_bundle *b = member->bundles; b < member->bundles + member->n_bundles; b++) {
        uint32_t group = member->units[b->targets[0]].group;
        if (group == TABULAR_OUTPUTS) continue;
        float spread = (float)(1 / sqrt(fan_in(design, pipeline, group - TABULAR_HIDDEN)));
        for (size_t s = 0; s < b->n_sources; s++)
            for (size_t t = 0; t < b->n_targets; t++)
                *plx_param(&member->weights, plx_bundle_address(b, s, t)) =
                    spread * draw_normal(&random);
    }
    member->weights_version++;
}

/* The factors are on the biases' rate. A wave's weight is 2 pi times its frequency. */
void plx_list_groups(plx_unit_group_settings *groups, const plx_design *design,
                     const plx_pipeline *pipeline) {
    float embedding = (float)design->p[TABULAR_EMBEDDING_RATE];
    groups[TABULAR_GATES] = (plx_unit_group_settings){.rate = 12.5f, .decay = 3};
    groups[TABULAR_EMBEDDING_GATES] = groups[TABULAR_GATES];
    groups[TABULAR_WAVES] =
        (plx_unit_group_settings){.rate = (float)(2 * M_PI) * embedding, .bias_rate = embedding};
    groups[TABULAR_EMBEDDINGS] = (plx_unit_group_settings){.rate = embedding};
    for (size_t i = 0; i <= design->n_hidden; i++)
        groups[i < design->n_hidden ? TABULAR_HIDDEN + i : TABULAR_OUTPUTS] =
            (plx_unit_group_settings){(float)(10 / sqrt(fan_in(design, pipeline, i))), 1, 1, true};
}

/* Both nets were wired in one order, so each part of a member's weights is a run in the bag's. */
void plx_copy_member(plx_net *bag, plx_params *member, size_t index, bool into_bag) {
    for (int part = 0; part < PLX_N_PARTS; part++) {
        size_t shared = part == PLX_BIASES ? bag->n_inputs : 0;
        size_t count = member->part[part].count - shared;
        if (!count) continue;
        float *own = member->part[part].at + shared;
        float *theirs = bag->weights.part[part].at + shared + index * count;
        memcpy(into_bag ? theirs : own, into_bag ? own : theirs, count * sizeof *own);
    }
    bag->weights_version += into_bag;
}

void plx_set_head(plx_net *bag, size_t n_members, const double *offsets, const double *factors) {
    size_t width = bag->n_outputs;
    plx_address link = (plx_address)(bag->n_singles - n_members * width);
    const plx_unit_record *head = &bag->units[bag->singles[link].port];
    for (size_t k = 0; k < width; k++) {
        *plx_param(&bag->weights, head[k].bias) = (float)offsets[k];
        if (head->role != PLX_OUTPUT) *plx_param(&bag->weights, link - (plx_address)(k + 1)) = 1;
    }
    for (size_t i = 0; i < n_members * width; i++)
        *plx_param(&bag->weights, link++) = (float)(factors[i % width] / (double)n_members);
    bag->weights_version++;
}
