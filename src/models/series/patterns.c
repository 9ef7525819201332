/* The patterns of a recurrent or time-delay net. A pattern's row in their arrays is the place of
 * the first table row that it sees, so that a time-delay net's windows are overlapping rows of the
 * one encoded series. */
#include "data/patterns.h"

#include "models/series/series.h"

typedef struct cutting {
    const plx_model *model;
    const float *class_weights;
    plx_timeline line;
    plx_examples examples; /* with a local scale */
    bool *is_target;       /* by row of the table */
    float *inputs, *targets, *weights;
    double *basis;
    bool *starts;
    uint32_t *order;
    size_t count, width;
} cutting;

static bool has_target(const cutting *cut, size_t place) {
    return cut->line.all.rows[place] != PLX_NO_ROW && cut->is_target[cut->line.all.rows[place]];
}

static float weight_of(const cutting *cut, size_t place) {
    const plx_binding *binding = cut->line.binding;
    size_t row = cut->line.all.rows[place];
    float weight = cut->class_weights ? cut->class_weights[binding->classes[row]] : 1;
    if (binding->weight_column == PLX_NO_COLUMN) return weight;
    return weight * (float)plx_table_cell(binding->data, row, binding->weight_column);
}

/* These three give the pattern at `place` its targets, and a weight; or NaN if it has none. */
static float take_plain(const cutting *cut, size_t s, size_t place, float *targets) {
    const plx_binding *binding = cut->line.binding;
    size_t horizon = plx_horizon(cut->model), first = place + (horizon > 0), last = place + horizon;
    for (size_t p = first; p <= last; p++)
        if (p >= cut->line.all.starts[s + 1] || !has_target(cut, p)) return NAN;
    for (size_t p = first; p <= last; p++)
        plx_binding_targets(binding, cut->line.all.rows[p],
                            targets + (p - first) * binding->pipeline->n_outputs);
    return weight_of(cut, first);
}

/* The one row that learns counts for a whole sequence, so that the mean gradient keeps its size. */
static float take_last(const cutting *cut, size_t s, size_t place, float *targets) {
    const plx_sequences *all = &cut->line.all;
    for (size_t p = all->starts[s]; place + 1 == all->starts[s + 1] && p <= place; p++)
        if (has_target(cut, p))
            return take_plain(cut, s, p, targets) * (float)all->n_places / (float)all->count;
    return NAN;
}

static float take_local(const cutting *cut, size_t s, size_t place, float *targets) {
    const plx_framing *framing = &cut->line.framing;
    size_t first = cut->line.firsts[s], length = cut->line.all.starts[s + 1] - first;
    float weight = plx_example_at(&cut->examples, s, place, cut->inputs + place * cut->width,
                                  targets, cut->basis),
          own = NAN;
    bool is_early = place - first < plx_min(plx_max(framing->season, 3), length / 3);
    for (size_t h = 0, at = place + 1; h < framing->horizon; h++, at++) {
        bool counts = !is_early && at < cut->examples.cuts[s] && has_target(cut, at);
        if (counts && isnan(own)) own = weight_of(cut, at);
        for (size_t t = 0; !counts && t < framing->n_targets; t++)
            targets[h * framing->n_targets + t] = NAN;
    }
    return weight * own;
}

static void cut_sequence(cutting *cut, size_t s, float *scratch) {
    const plx_model *model = cut->model;
    size_t start = cut->line.firsts[s], end = cut->line.all.starts[s + 1];
    size_t seen = plx_rows_seen(model), first = end, last = start,
           n_outputs = model->net->n_outputs;
    for (size_t place = start; place < end; place++) {
        float weight = (cut->line.history              ? take_local
                        : plx_answers_sequences(model) ? take_last
                                                       : take_plain)(cut, s, place, scratch);
        if (isnan(weight) || place + 1 < start + seen) continue;
        cut->weights[place + 1 - seen] = weight;
        memcpy(cut->targets + (place + 1 - seen) * n_outputs, scratch, n_outputs * sizeof *scratch);
        first = plx_min(first, place);
        last = place;
        if (plx_is_time_delay(model)) cut->order[cut->count++] = (uint32_t)(place + 1 - seen);
    }
    if (plx_is_time_delay(model) || first == end) return;
    first -=
        plx_min(first - start, plx_answers_sequences(model) ? SIZE_MAX : plx_memory_span(model));
    cut->starts[first] = true;
    while (first <= last) cut->order[cut->count++] = (uint32_t)first++;
}

static bool open_examples(cutting *cut) {
    plx_timeline *line = &cut->line;
    uint32_t *cuts = plx_arena_alloc(&line->arena, line->all.count, sizeof *cuts);
    cut->basis = plx_arena_alloc(&line->arena, plx_basis_size(&line->framing), sizeof(double));
    for (size_t s = 0; cuts && s < line->all.count; s++)
        for (cuts[s] = line->all.starts[s + 1];
             cuts[s] > line->firsts[s] && !has_target(cut, cuts[s] - 1);)
            cuts[s]--;
    return cuts && plx_examples_open(&cut->examples, line, cuts, &line->arena);
}

static plx_status cut_all(cutting *cut, plx_patterns *set, const uint32_t *rows, size_t count,
                          plx_error *err) {
    const plx_net *net = cut->model->net;
    plx_timeline *line = &cut->line;
    const plx_data *data = line->binding->data;
    size_t n_places = line->all.n_places;
    float *scratch = plx_arena_alloc(&line->arena, net->n_outputs, sizeof *scratch);
    cut->width = plx_framing_width(&line->framing);
    cut->is_target = plx_arena_alloc(&line->arena, data->n_rows, sizeof(bool));
    cut->starts = plx_arena_alloc(&set->owned, n_places, sizeof(bool));
    cut->inputs = plx_arena_alloc(&set->owned, n_places, cut->width * sizeof(float));
    cut->targets = plx_arena_alloc(&set->owned, n_places, net->n_outputs * sizeof(float));
    cut->weights = plx_arena_alloc(&set->owned, n_places, sizeof(float));
    cut->order = plx_arena_alloc(&set->owned, n_places, sizeof(uint32_t));
    if (set->owned.failed || line->arena.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < count; i++) cut->is_target[rows[i]] = true;
    if (line->history && !open_examples(cut)) return plx_fail_memory(err);
    if (!line->history) memcpy(cut->inputs, line->encoded, n_places * cut->width * sizeof(float));
    for (size_t s = 0; s < line->all.count; s++) cut_sequence(cut, s, scratch);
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
                           .input_stride = cut->width,
                           .targets = cut->targets,
                           .weights = cut->weights,
                           .starts = cut->starts};
    return PLX_OK;
}

plx_status plx_series_patterns(plx_patterns **out, const plx_model *model,
                               const plx_binding *binding, const uint32_t *rows, size_t count,
                               const float *class_weights, plx_error *err) {
    cutting cut = {.model = model, .class_weights = class_weights};
    if (!(*out = plx_calloc(1, sizeof **out))) return plx_fail_memory(err);
    plx_status status = plx_timeline_open(&cut.line, model, binding, 0, NULL, err);
    if (status == PLX_OK)
        status =
            cut_all(&cut, *out, rows ? rows : binding->rows, rows ? count : binding->n_rows, err);
    plx_arena_free(&cut.line.arena);
    if (status == PLX_OK) return PLX_OK;
    plx_patterns_destroy(*out);
    *out = NULL;
    return status;
}
