#include "models/series/timeline.h"

#include "models/series/series.h"

/* A missing date has the inputs of the place before, but a missing value in each column that can
 * have one, as from a row with its date and empty cells. */
static void encode_place(const plx_timeline *line, size_t place) {
    const plx_pipeline *pipeline = line->binding->pipeline;
    float *inputs = line->encoded + place * pipeline->n_inputs;
    if (line->all.rows[place] != PLX_NO_ROW) {
        plx_binding_inputs(line->binding, line->all.rows[place], inputs);
        return;
    }
    memcpy(inputs, inputs - pipeline->n_inputs, pipeline->n_inputs * sizeof *inputs);
    for (size_t f = 0; !pipeline->projection && f < pipeline->n_features; f++) {
        const plx_field *field = &pipeline->features[f];
        bool is_clock = field->is_date && line->framing.n_periods && line->all.times;
        if (field->flags_missing)
            plx_encode_value(field, is_clock ? line->all.times[place] : NAN, inputs);
    }
}

static bool find_targets(const plx_binding *binding, size_t *columns) {
    for (size_t t = 0; t < binding->pipeline->n_targets; t++) {
        size_t f = plx_feature_of_target(binding->pipeline, t);
        if (!binding->targets && f == binding->pipeline->n_features) return false;
        columns[t] = binding->targets ? binding->targets[t].column : binding->features[f].column;
    }
    return true;
}

/* Values such as -999 that were taken for gaps, and the first of them. */
typedef struct gaps {
    size_t count, row, target;
    double value;
} gaps;

static void open_gaps(const plx_timeline *line, size_t s, gaps *found) {
    const plx_framing *framing = &line->framing;
    const plx_pipeline *pipeline = framing->pipeline;
    size_t start = line->all.starts[s], end = line->all.starts[s + 1], stride = framing->n_targets;
    for (size_t t = 0; t < stride; t++) {
        double *x = line->actual + t;
        plx_limits usual = plx_unmarked_range(x + start * stride, end - start, stride);
        for (size_t place = start; place < end; place++) {
            if (!plx_is_mark_of_gap(x[place * stride], usual)) continue;
            if (!found->count++) *found = (gaps){1, line->all.rows[place], t, x[place * stride]};
            x[place * stride] = NAN;
            plx_encode_value(&pipeline->features[framing->features[t]], NAN,
                             line->encoded + place * pipeline->n_inputs);
        }
    }
}

static void read_targets(const plx_timeline *line, size_t s, const size_t *columns) {
    const plx_framing *framing = &line->framing;
    const plx_binding *binding = line->binding;
    line->ends[s] = line->all.starts[s];
    for (size_t place = line->all.starts[s]; place < line->all.starts[s + 1]; place++)
        for (size_t t = 0, row = line->all.rows[place]; t < framing->n_targets; t++) {
            double x = row == PLX_NO_ROW ? NAN : plx_table_cell(binding->data, row, columns[t]);
            x = plx_read_number(&binding->pipeline->notation, &binding->pipeline->targets[t], x);
            line->actual[place * framing->n_targets + t] = x;
            if (!isnan(x)) line->ends[s] = (uint32_t)place + 1;
        }
}

void plx_timeline_adjust(const plx_timeline *line) {
    const plx_framing *framing = &line->framing;
    for (size_t s = 0; s < line->all.count; s++) {
        size_t count = 0, end = line->all.starts[s + 1];
        for (size_t place = line->all.starts[s]; place < end; place++)
            count += plx_framing_push(framing, line->encoded + place * framing->pipeline->n_inputs,
                                      line->history + place * framing->row_size, count);
        line->firsts[s] = (uint32_t)(end - count);
    }
}

plx_status plx_timeline_open(plx_timeline *line, const plx_model *model, const plx_binding *binding,
                             size_t least, const plx_listener *listener, plx_error *err) {
    *line = (plx_timeline){.framing = plx_framing_of(model), .binding = binding};
    const plx_framing *framing = &line->framing;
    const plx_sequences *all = &line->all;
    plx_arena *arena = &line->arena;
    PLX_TRY(plx_sequences_of(&line->all, model, binding->data, least, listener, arena, err));
    line->encoded =
        plx_arena_alloc(arena, all->n_places, model->pipeline->n_inputs * sizeof(float));
    line->firsts = plx_arena_alloc(arena, all->count, sizeof *line->firsts);
    line->ends = plx_arena_alloc(arena, all->count, sizeof *line->ends);
    if (framing->lookback)
        line->history = plx_arena_alloc(arena, all->n_places, framing->row_size * sizeof(double));
    size_t *columns = plx_arena_alloc(arena, framing->n_targets, sizeof *columns);
    if (columns && plx_forecasts_numbers(model) && find_targets(binding, columns))
        line->actual = plx_arena_alloc(arena, all->n_places, framing->n_targets * sizeof(double));
    if (!columns || arena->failed) return plx_fail_memory(err);
    for (size_t place = 0; place < all->n_places; place++) encode_place(line, place);
    gaps found = {0};
    for (size_t s = 0; s < all->count; s++) {
        line->firsts[s] = all->starts[s];
        line->ends[s] = all->starts[s + 1];
        if (line->actual) read_targets(line, s, columns);
        if (line->actual && framing->lookback) open_gaps(line, s, &found);
    }
    if (found.count)
        plx_tell(listener, PLX_WARNING,
                 "%s: %.0f is far from the rest of its series, and is taken for a missing value "
                 "(%zu in all); name it in --missing, so that streams and exports do so too",
                 plx_table_place(binding->data, found.row, columns[found.target]).text, found.value,
                 found.count);
    if (framing->lookback) plx_timeline_adjust(line);
    return PLX_OK;
}

double plx_naive_error(const plx_timeline *line, size_t s, size_t target, size_t end) {
    size_t stride = line->framing.n_targets, count = 0;
    double sum = 0;
    for (size_t lag = line->framing.season; !count && lag; lag = lag > 1)
        for (size_t place = line->all.starts[s] + lag; place < end; place++) {
            const double *x = line->actual + place * stride + target;
            double change = fabs(*x - *(x - lag * stride));
            sum += isnan(change) ? 0 : change;
            count += !isnan(change);
        }
    return count ? sum / (double)count : NAN;
}
