/* A net's operations as tables and dense layers. Each value of the list is followed as a formula:
 *
 *   a curve   any function of one input, at its 256 levels. So a whole embedding becomes one table.
 *   a sum     of atoms, which are the inputs, the tables and the hidden units that are not linear.
 *             So gates, projections and the mean of members vanish into the next weights. */
#include "models/compress/compress.h"
#include "plexa/operations.h"

typedef struct term {
    uint32_t atom;
    float weight;
} term;

typedef struct formula {
    float *curve; /* or NULL */
    uint32_t input;
    const term *terms; /* a curve gets these too, once a sum needs it */
    size_t n_terms;
    float constant;
} formula;

typedef struct stage {
    const formula *sums;
    size_t count, first_atom;
    plx_act activation, outer;
} stage;

typedef struct lowering {
    plx_lowered *out;
    const plx_front *front;
    formula *v;
    stage *stages;
    size_t n_atoms;
    bool *is_table;  /* by atom */
    double *weights; /* by atom, of the sum under way, which has none outside low..high */
    size_t low, high;
    double constant;
    plx_arena scratch;
} lowering;

#define T(name, activation, derivative) #name,
static const char *const activation_names[] = {PLX_ACT_TABLE(T)};
#undef T

static plx_act activation_of(const plx_operation *op) {
    size_t row = 0;
    while (op->function && strcmp(activation_names[row], op->function) != 0) row++;
    return op->function ? (plx_act)row : PLX_ACT_identity;
}

bool plx_is_clamp(plx_act activation, double *low, double *high) {
    *low = activation == PLX_ACT_identity ? -INFINITY : activation == PLX_ACT_signed_ramp ? -1 : 0;
    *high = activation == PLX_ACT_identity || activation == PLX_ACT_relu ? INFINITY : 1;
    return activation == PLX_ACT_identity || activation == PLX_ACT_relu ||
           activation == PLX_ACT_ramp || activation == PLX_ACT_signed_ramp;
}

bool plx_needs_table(const plx_float_layer *layer) {
    double low, high;
    return layer->shape.is_last ? !plx_is_clamp(layer->activation, &low, &high)
                                : layer->activation != PLX_ACT_relu;
}

static formula one_term(lowering *l, size_t atom, plx_levels levels) {
    term *only = plx_arena_alloc(&l->scratch, 1, sizeof *only);
    if (only) *only = (term){(uint32_t)atom, levels.step};
    return (formula){.terms = only, .n_terms = only != NULL, .constant = levels.zero};
}

/* A straight curve needs no table. */
static void give_terms(lowering *l, formula *f) {
    float *curve = f->curve, min = INFINITY, max = -INFINITY, bend = 0;
    plx_levels levels = {curve[0], (curve[UINT8_MAX] - curve[0]) / UINT8_MAX};
    size_t atom = f->input, input = f->input;
    for (int i = 0; i < PLX_LEVELS; i++) {
        min = fminf(min, curve[i]);
        max = fmaxf(max, curve[i]);
        bend = fmaxf(bend, fabsf(levels.zero + levels.step * (float)i - curve[i]));
    }
    if (bend > (max - min) / 1000 + 1e-6f * fabsf(max)) {
        plx_byte_table *table = &l->out->tables[l->out->n_tables++];
        levels = (plx_levels){min, (max - min) / UINT8_MAX};
        table->source = input;
        for (int i = 0; i < PLX_LEVELS; i++)
            table->levels[i] = (uint8_t)lrintf((curve[i] - min) / levels.step);
        l->is_table[atom = l->n_atoms++] = true;
    }
    *f = one_term(l, atom, levels);
    f->curve = curve;
    f->input = (uint32_t)input;
}

static void add_to_sum(lowering *l, formula *f, double weight) {
    if (weight == 0) return;
    if (f->curve && !f->terms) give_terms(l, f);
    l->constant += weight * f->constant;
    for (const term *t = f->terms; t && t < f->terms + f->n_terms; t++) {
        l->weights[t->atom] += weight * t->weight;
        l->low = plx_min(l->low, t->atom);
        l->high = plx_max(l->high, t->atom + 1);
    }
}

static formula take_sum(lowering *l) {
    formula sum = {.constant = (float)l->constant};
    size_t count = 0;
    for (size_t atom = l->low; atom < l->high; atom++) count += l->weights[atom] != 0;
    term *terms = plx_arena_alloc(&l->scratch, count, sizeof *terms);
    for (size_t atom = l->low; atom < l->high; atom++) {
        if (terms && l->weights[atom] != 0)
            terms[sum.n_terms++] = (term){(uint32_t)atom, (float)l->weights[atom]};
        l->weights[atom] = 0;
    }
    sum.terms = terms;
    l->constant = 0;
    l->low = SIZE_MAX;
    l->high = 0;
    return sum;
}

static size_t count_links(const plx_operation *op, size_t t) {
    return op->starts                   ? op->starts[t + 1] - op->starts[t]
           : !strcmp(op->kind, "dense") ? op->n_from
                                        : 1;
}

static term link_at(const plx_operation *op, size_t t, size_t i) {
    if (op->starts) return (term){op->sources[op->starts[t] + i], op->weights[op->starts[t] + i]};
    if (op->kind[0] == 'd') return (term){(uint32_t)(op->from + i), op->weights[i * op->n_to + t]};
    return (term){(uint32_t)(op->from + t), op->weights[t]};
}

static bool stays_a_curve(const lowering *l, const plx_operation *op, size_t t) {
    size_t count = count_links(op, t);
    for (size_t i = 0; i < count; i++) {
        const formula *f = &l->v[link_at(op, t, i).atom];
        if (!f->curve || f->input != l->v[link_at(op, t, 0).atom].input) return false;
    }
    return count && !op->adds && op->kind[0] != 'd';
}

static void multiply(lowering *l, const plx_operation *op, size_t t) {
    formula *y = &l->v[op->to + t];
    size_t count = count_links(op, t);
    if (stays_a_curve(l, op, t)) {
        *y = (formula){.curve = plx_arena_alloc(&l->scratch, PLX_LEVELS, sizeof(float)),
                       .input = l->v[link_at(op, t, 0).atom].input};
        for (size_t i = 0; y->curve && i < count; i++) {
            term link = link_at(op, t, i);
            for (int k = 0; k < PLX_LEVELS; k++)
                y->curve[k] += link.weight * l->v[link.atom].curve[k];
        }
        return;
    }
    if (op->adds) add_to_sum(l, y, 1);
    for (size_t i = 0; i < count; i++)
        add_to_sum(l, &l->v[link_at(op, t, i).atom], link_at(op, t, i).weight);
    *y = take_sum(l);
}

/* The functions of x = sum + bias. A table of 32 segments cannot follow a step or a wave. */
static bool suits_a_layer(plx_act f) {
    return f <= PLX_ACT_sum || (f >= PLX_ACT_centred_logistic && f <= PLX_ACT_signed_ramp);
}

/* Whether the outputs are the last layer's units, clamped. That layer then makes them itself, with
 * more than the 8 bits of a hidden unit. */
static bool only_clamps(const lowering *l, const formula *sums, size_t count, plx_act f) {
    const stage *last = l->out->n_layers ? &l->stages[l->out->n_layers - 1] : NULL;
    double low, high;
    if (!last || last->count != count || l->out->has_softmax || !plx_is_clamp(f, &low, &high) ||
        plx_is_clamp(last->activation, &low, &high))
        return false;
    for (size_t t = 0; t < count; t++)
        if (sums[t].n_terms != 1 || sums[t].constant != 0 || sums[t].terms->weight != 1 ||
            sums[t].terms->atom != last->first_atom + t)
            return false;
    return true;
}

static plx_status activate(lowering *l, const plx_operation *op, bool is_last, plx_error *err) {
    formula *y = l->v + op->to;
    plx_act f = activation_of(op);
    bool is_linear = f == PLX_ACT_identity || f == PLX_ACT_sum, are_curves = !is_last;
    for (size_t t = 0; t < op->n_to; t++) are_curves &= y[t].curve != NULL;
    if (!are_curves && !suits_a_layer(f))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "it has the activation %s", op->function);
    for (size_t t = 0; t < op->n_to; t++) {
        float slope, bias = f == PLX_ACT_sum ? 0 : op->weights[t];
        for (int k = 0; are_curves && y[t].curve && k < PLX_LEVELS; k++)
            y[t].curve[k] = plx_act_apply(f, y[t].curve[k], bias, &slope);
        if (are_curves) continue;
        add_to_sum(l, &y[t], 1);
        l->constant += bias;
        y[t] = take_sum(l);
    }
    if (are_curves || (is_linear && !is_last)) return PLX_OK;
    if (is_last && only_clamps(l, y, op->n_to, f)) {
        l->stages[l->out->n_layers - 1].outer = f;
        return PLX_OK;
    }
    formula *sums = plx_arena_alloc(&l->scratch, op->n_to, sizeof *sums);
    if (!sums) return plx_fail_memory(err);
    l->stages[l->out->n_layers++] =
        (stage){memcpy(sums, y, op->n_to * sizeof *y), op->n_to, l->n_atoms,
                is_linear ? PLX_ACT_identity : f, PLX_ACT_identity};
    for (size_t t = 0; t < op->n_to; t++) y[t] = one_term(l, l->n_atoms++, (plx_levels){0, 1});
    return PLX_OK;
}

static formula input_at(lowering *l, size_t index) {
    uint32_t place = l->front->places[index];
    plx_levels levels = l->front->levels[place];
    formula f = one_term(l, place, levels);
    f.input = place;
    f.curve = plx_arena_alloc(&l->scratch, PLX_LEVELS, sizeof(float));
    for (int k = 0; f.curve && k < PLX_LEVELS; k++)
        f.curve[k] = levels.zero + levels.step * (float)k;
    return f;
}

static void take_inputs(lowering *l, const plx_operation *op, const plx_projection_info *map) {
    for (size_t t = 0; t < op->n_to; t++) {
        for (size_t i = 0; map && i < map->n_values; i++) {
            uint32_t place = l->front->places[i];
            plx_levels levels = l->front->levels[place];
            formula x = {.terms = &(term){place, levels.step},
                         .n_terms = 1,
                         .constant = levels.zero - map->mean[i]};
            add_to_sum(l, &x, map->matrix[t * map->n_values + i]);
        }
        l->v[op->to + t] = map ? take_sum(l) : input_at(l, t);
    }
}

/* Whether it makes the outputs, all of them and in their order. */
static bool is_head(const plx_operation *op) {
    const plx_operation *next = op + 1;
    if (strcmp(next->kind, "output") != 0 || next->n_to != op->n_to) return false;
    for (size_t t = 0; t < op->n_to; t++)
        if (next->sources[t] != op->to + t) return false;
    return true;
}

static plx_status follow(lowering *l, const plx_operation *op, const plx_projection_info *map,
                         plx_error *err) {
    const char *kind = op->kind;
    if (op->steps > 1) return plx_fail(err, PLX_ERR_UNSUPPORTED, "it shares weights over time");
    if (!strcmp(kind, "input")) {
        take_inputs(l, op, map);
    } else if (!strcmp(kind, "constant")) {
        for (size_t t = 0; t < op->n_to; t++)
            l->v[op->to + t] = (formula){.constant = op->weights[t]};
    } else if (!strcmp(kind, "dense") || !strcmp(kind, "sparse") || !strcmp(kind, "scale")) {
        for (size_t t = 0; t < op->n_to; t++) multiply(l, op, t);
    } else if (!strcmp(kind, "activate") || (!strcmp(kind, "softmax") && is_head(op))) {
        l->out->has_softmax = !op->function;
        return activate(l, op, is_head(op), err);
    } else if (strcmp(kind, "output") != 0) {
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "it has the operation %s",
                        op->function ? op->function : kind);
    } else if (!is_head(op - 1) || !l->out->n_layers) {
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "its outputs are not one layer");
    }
    return PLX_OK;
}

static void make_dense(const lowering *l, const stage *s, const uint32_t *places,
                       plx_float_layer *layer) {
    plx_int8_layer *shape = &layer->shape;
    size_t low = SIZE_MAX, high = 0;
    for (const formula *f = s->sums; f < s->sums + s->count; f++)
        for (size_t i = 0; i < f->n_terms; i++) {
            size_t place = places[f->terms[i].atom];
            if (place < l->front->n_values) {
                shape->n_shared = plx_max(shape->n_shared, place + 1);
            } else {
                low = plx_min(low, place);
                high = plx_max(high, place + 1);
            }
        }
    shape->from = high ? low : 0;
    shape->n_from = high - shape->from;
    shape->to = places[s->first_atom];
    shape->n_to = s->count;
    layer->activation = s->activation;
    layer->outer = s->outer;
    layer->weights =
        plx_arena_alloc(&l->out->owned, s->count * plx_count_sources(shape), sizeof(float));
    layer->biases = plx_arena_alloc(&l->out->owned, s->count, sizeof(float));
    for (size_t t = 0; !l->out->owned.failed && t < s->count; t++) {
        const formula *f = &s->sums[t];
        float *weights = layer->weights + t * plx_count_sources(shape);
        layer->biases[t] = f->constant;
        for (size_t i = 0; i < f->n_terms; i++) {
            size_t place = places[f->terms[i].atom];
            weights[place < shape->n_shared ? place : shape->n_shared + place - low] =
                f->terms[i].weight;
        }
    }
}

/* The tables come before all hidden units. */
static plx_status make_layers(lowering *l, plx_error *err) {
    plx_lowered *out = l->out;
    uint32_t *places = plx_arena_alloc(&l->scratch, l->n_atoms, sizeof *places);
    out->layers = plx_arena_alloc(&out->owned, out->n_layers, sizeof *out->layers);
    if (l->scratch.failed || out->owned.failed) return plx_fail_memory(err);
    size_t n_inputs = l->front->n_values, next_table = n_inputs,
           next_unit = n_inputs + out->n_tables;
    for (size_t atom = 0; atom < l->n_atoms; atom++)
        places[atom] = (uint32_t)(atom < n_inputs     ? atom
                                  : l->is_table[atom] ? next_table++
                                                      : next_unit++);
    if (l->n_atoms > PLX_MAX_VALUES)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "it has over %d inputs and units",
                        PLX_MAX_VALUES);
    for (size_t n = 0; n < out->n_layers; n++)
        make_dense(l, &l->stages[n], places, &out->layers[n]);
    out->layers[out->n_layers - 1].shape.is_last = true;
    out->n_values = out->layers[out->n_layers - 1].shape.to;
    return out->owned.failed ? plx_fail_memory(err) : PLX_OK;
}

static plx_status lower(lowering *l, const plx_operations *list, const plx_projection_info *map,
                        plx_error *err) {
    size_t n_operations = 0;
    while (plx_operations_at(list, n_operations)) n_operations++;
    size_t n_values = plx_operations_at(list, n_operations - 1)->n_from,
           max_atoms = l->n_atoms + 2 * n_values;
    l->v = plx_arena_alloc(&l->scratch, n_values, sizeof *l->v);
    l->stages = plx_arena_alloc(&l->scratch, n_operations, sizeof *l->stages);
    l->is_table = plx_arena_alloc(&l->scratch, max_atoms, sizeof *l->is_table);
    l->weights = plx_arena_alloc(&l->scratch, max_atoms, sizeof *l->weights);
    l->out->tables = plx_arena_alloc(&l->out->owned, n_values, sizeof *l->out->tables);
    for (size_t n = 0; n < n_operations; n++) {
        if (l->scratch.failed || l->out->owned.failed) return plx_fail_memory(err);
        PLX_TRY(follow(l, plx_operations_at(list, n), map, err));
    }
    return make_layers(l, err);
}

plx_status plx_lower(plx_lowered *out, const plx_net *net, const plx_projection_info *projection,
                     const plx_front *front, plx_error *err) {
    lowering l = {.out = out, .front = front, .n_atoms = front->n_values, .low = SIZE_MAX};
    plx_operations *list;
    *out = (plx_lowered){0};
    if (projection && projection->normalisation)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "it normalises each row");
    PLX_TRY(plx_operations_create(&list, net, err));
    plx_status status = lower(&l, list, projection && projection->matrix ? projection : NULL, err);
    plx_operations_destroy(list);
    plx_arena_free(&l.scratch);
    return status;
}
