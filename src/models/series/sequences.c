/* From a table in time order to sequences, their split, and patterns. */
#include <math.h>

#include "data/patterns.h"
#include "models/series/series.h"

/* A column that had missing values in training gets one, as from a row with an empty cell. */
void plx_series_inputs(const plx_binding *binding, uint32_t row, float *inputs) {
    const plx_pipeline *pipeline = binding->pipeline;
    if (row != PLX_NO_ROW) plx_binding_inputs(binding, row, inputs);
    if (row != PLX_NO_ROW || pipeline->projection) return;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        if (!f->flags_missing) continue;
        memset(inputs + f->first, 0, f->width * sizeof *inputs);
        if (!f->categories) inputs[f->first] = (float)((f->fill - f->center) * f->scale);
        inputs[f->first + f->width - 1] = 1;
    }
}

static void tell_order(const plx_sequences *all, const plx_data *data, const char *date,
                       const plx_listener *listener) {
    const char *path = data->parts[PLX_MAIN_PART].path;
    if (date && plx_column_named(data, date) == PLX_NO_COLUMN)
        plx_tell(listener, PLX_WARNING,
                 "%s has no column \"%.*s\", so its rows are taken to be the oldest first", path,
                 PLX_QUOTED(date));
    if (date && all->was_sorted)
        plx_tell(listener, PLX_NOTE, "%s: the rows are taken in the order of \"%.*s\"", path,
                 PLX_QUOTED(date));
    if (date && all->n_places > data->n_rows)
        plx_tell(listener, PLX_NOTE, "%s: %zu missing steps of \"%.*s\" are kept as gaps", path,
                 all->n_places - data->n_rows, PLX_QUOTED(date));
}

plx_status plx_sequences_of(plx_sequences *all, const plx_model *model, const plx_data *data,
                            size_t least, const plx_listener *listener, plx_arena *arena,
                            plx_error *err) {
    const char *name = plx_net_attribute(model->net, "sequence");
    const char *path = data->parts[PLX_MAIN_PART].path;
    size_t window = plx_series_window(model), n_short = 0;
    plx_calendar calendar = plx_calendar_of(model->net);
    PLX_TRY(plx_sequences_find(all, data, name, &calendar, plx_memory_span(model), arena, err));
    tell_order(all, data, calendar.date, listener);
    if (name && all->column == PLX_NO_COLUMN)
        plx_tell(listener, PLX_WARNING, "%s has no column \"%.*s\", and is taken as one sequence",
                 path, PLX_QUOTED(name));
    if (all->longest < least)
        return plx_fail(
            err, PLX_ERR_DATA,
            "%s: %s has %zu row%s, but %zu are needed: it is shorter than the window of "
            "%zu%s",
            path, all->count > 1 ? "the longest sequence" : "the sequence", all->longest,
            all->longest == 1 ? "" : "s", least, window, least > window ? " plus the horizon" : "");
    for (size_t s = 0; s < all->count; s++)
        n_short += all->starts[s + 1] - all->starts[s] < plx_rows_seen(model);
    if (n_short)
        plx_tell(listener, PLX_WARNING,
                 "%s: %zu of the %zu sequences are shorter than the window of %zu rows; they are "
                 "neither learned nor scored",
                 path, n_short, all->count, window);
    return PLX_OK;
}

/* By row of the table: 1 to learn from, 2 to hold out. */
static void mark_ends(const plx_sequences *all, double share, uint8_t *marks) {
    for (size_t s = 0; s < all->count; s++) {
        size_t length = all->starts[s + 1] - all->starts[s];
        size_t held_out = plx_min((size_t)ceil(share * (double)length - 1e-9), length - 1);
        for (size_t i = 0; i < length; i++)
            if (all->rows[all->starts[s] + i] != PLX_NO_ROW)
                marks[all->rows[all->starts[s] + i]] = i + held_out < length ? 1 : 2;
    }
}

plx_status plx_series_split(plx_split *split, const plx_model *model, const plx_binding *binding,
                            double share, const plx_listener *listener, plx_error *err) {
    plx_arena arena = {0};
    plx_sequences all;
    uint8_t *marks = plx_arena_alloc(&arena, binding->data->n_rows, 1);
    *split = (plx_split){.training = plx_calloc(binding->n_rows, sizeof(uint32_t))};
    plx_status st =
        plx_sequences_of(&all, model, binding->data, plx_series_window(model) + plx_horizon(model),
                         listener, &arena, err);
    if (st == PLX_OK && !split->training) st = plx_fail_memory(err);
    if (st == PLX_OK) {
        mark_ends(&all, share, marks);
        for (size_t i = 0; i < binding->n_rows; i++)
            if (marks[binding->rows[i]] == 1)
                split->training[split->n_training++] = binding->rows[i];
        split->held_out = split->training + split->n_training;
        for (size_t i = 0; i < binding->n_rows; i++)
            if (marks[binding->rows[i]] == 2)
                split->held_out[split->n_held_out++] = binding->rows[i];
        if (split->n_held_out)
            plx_tell(listener, PLX_NOTE, "validation: the last %.3g%% of %s", 100 * share,
                     all.count > 1 ? "each sequence" : "the rows");
    }
    plx_arena_free(&arena);
    return st;
}

/* The arrays of a set. A pattern's row in them is the place of the first table row that it sees,
 * so that a time-delay net's windows are overlapping rows of the one encoded series. */
typedef struct cutting {
    const plx_model *model;
    const plx_binding *binding;
    const float *class_weights;
    plx_sequences all;
    bool *is_target; /* by row of the table */
    float *inputs, *targets, *weights;
    bool *starts;
    uint32_t *order;
    size_t count;
} cutting;

/* Whether the pattern that ends at `place` has all its targets; if so it gets them. */
static bool take_targets(const cutting *cut, size_t place, size_t end) {
    const plx_binding *binding = cut->binding;
    size_t horizon = plx_horizon(cut->model), at = place + 1 - plx_rows_seen(cut->model);
    size_t first = place + (horizon > 0), last = place + horizon;
    for (size_t p = first; p <= last; p++)
        if (p >= end || cut->all.rows[p] == PLX_NO_ROW || !cut->is_target[cut->all.rows[p]])
            return false;
    for (size_t p = first; p <= last; p++)
        plx_binding_targets(binding, cut->all.rows[p],
                            cut->targets + at * cut->model->net->n_outputs +
                                (p - first) * binding->pipeline->n_outputs);
    size_t row = cut->all.rows[first];
    cut->weights[at] = cut->class_weights ? cut->class_weights[binding->classes[row]] : 1;
    if (binding->weight_column != PLX_NO_COLUMN)
        cut->weights[at] *= (float)plx_table_cell(binding->data, row, binding->weight_column);
    return true;
}

static void cut_sequence(cutting *cut, size_t start, size_t end) {
    size_t seen = plx_rows_seen(cut->model), first = end, last = start;
    for (size_t place = start + seen - 1; place < end; place++) {
        if (!take_targets(cut, place, end)) continue;
        first = plx_min(first, place), last = place;
        if (plx_is_time_delay(cut->model)) cut->order[cut->count++] = (uint32_t)(place + 1 - seen);
    }
    if (plx_is_time_delay(cut->model) || first == end) return;
    first -= plx_min(first - start, plx_memory_span(cut->model));
    cut->starts[first] = true;
    while (first <= last) cut->order[cut->count++] = (uint32_t)first++;
}

static plx_status cut_all(cutting *cut, plx_patterns *set, const uint32_t *rows, size_t count,
                          plx_error *err) {
    const plx_net *net = cut->model->net;
    const plx_data *data = cut->binding->data;
    size_t width = cut->model->pipeline->n_inputs;
    PLX_TRY(plx_sequences_of(&cut->all, cut->model, data, 0, NULL, &set->owned, err));
    size_t n_places = cut->all.n_places;
    cut->is_target = plx_arena_alloc(&set->owned, data->n_rows, sizeof(bool));
    cut->starts = plx_arena_alloc(&set->owned, n_places, sizeof(bool));
    cut->inputs = plx_arena_alloc(&set->owned, n_places, width * sizeof(float));
    cut->targets = plx_arena_alloc(&set->owned, n_places, net->n_outputs * sizeof(float));
    cut->weights = plx_arena_alloc(&set->owned, n_places, sizeof(float));
    cut->order = plx_arena_alloc(&set->owned, n_places, sizeof(uint32_t));
    if (set->owned.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < count; i++) cut->is_target[rows[i]] = true;
    for (size_t place = 0; place < n_places; place++) {
        float *inputs = cut->inputs + place * width;
        if (cut->all.rows[place] == PLX_NO_ROW)
            memcpy(inputs, inputs - width, width * sizeof *inputs);
        plx_series_inputs(cut->binding, cut->all.rows[place], inputs);
    }
    for (size_t s = 0; s < cut->all.count; s++)
        cut_sequence(cut, cut->all.starts[s], cut->all.starts[s + 1]);
    if (!cut->count)
        return plx_fail(err, PLX_ERR_DATA,
                        "%s: the %zu rows for learning or for validation are too few for a window "
                        "of %zu and a horizon of %zu; shorten those, or change --validation",
                        data->parts[PLX_MAIN_PART].path, count, plx_series_window(cut->model),
                        plx_horizon(cut->model));
    set->rows = (plx_rows){.count = cut->count,
                           .order = cut->order,
                           .n_inputs = net->n_inputs,
                           .n_outputs = net->n_outputs,
                           .floats = cut->inputs,
                           .input_stride = width,
                           .targets = cut->targets,
                           .weights = cut->weights,
                           .starts = cut->starts};
    return PLX_OK;
}

plx_status plx_series_patterns(plx_patterns **out, const plx_model *model,
                               const plx_binding *binding, const uint32_t *rows, size_t count,
                               const float *class_weights, plx_error *err) {
    if (!rows) rows = binding->rows, count = binding->n_rows;
    cutting cut = {.model = model, .binding = binding, .class_weights = class_weights};
    if (!(*out = plx_calloc(1, sizeof **out))) return plx_fail_memory(err);
    plx_status st = cut_all(&cut, *out, rows, count, err);
    if (st != PLX_OK) plx_patterns_destroy(*out), *out = NULL;
    return st;
}
