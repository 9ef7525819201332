/* From a table in time order to a model's sequences, and their split. */
#include <math.h>

#include "models/series/series.h"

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
        plx_tell(listener, PLX_NOTE, "%s: %zu missing steps of \"%.*s\" are kept as missing values",
                 path, all->n_places - data->n_rows, PLX_QUOTED(date));
}

plx_status plx_sequences_of(plx_sequences *all, const plx_model *model, const plx_data *data,
                            size_t least, const plx_listener *listener, plx_arena *arena,
                            plx_error *err) {
    const char *name = plx_net_attribute(model->net, "sequence");
    const char *path = data->parts[PLX_MAIN_PART].path;
    size_t window = plx_series_window(model), n_short = 0;
    plx_framing framing = plx_framing_of(model);
    plx_ordering_rules rules = {
        name, plx_calendar_of(model->net), plx_max(plx_memory_span(model), framing.lookback),
        plx_max(framing.season, framing.long_season), framing.floors != NULL};
    PLX_TRY(plx_sequences_find(all, data, &rules, arena, err));
    tell_order(all, data, rules.calendar.date, listener);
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
    if (n_short && least)
        plx_tell(listener, PLX_WARNING,
                 "%s: %zu of the %zu sequences are shorter than the window of %zu rows; they are "
                 "neither learned nor scored",
                 path, n_short, all->count, window);
    return PLX_OK;
}

static uint32_t cut_of(const plx_sequences *all, size_t s, double share) {
    size_t length = all->starts[s + 1] - all->starts[s];
    return all->starts[s + 1] -
           (uint32_t)plx_min((size_t)ceil(share * (double)length - 1e-9), length - 1);
}

void plx_cut_by_share(const plx_timeline *line, const void *share, uint32_t *cuts) {
    for (size_t s = 0; s < line->all.count; s++)
        cuts[s] = cut_of(&line->all, s, *(const double *)share);
}

/* By row of the table. Where a sequence has one answer, some are held out whole. */
static bool mark_held_out(const plx_model *model, const plx_sequences *all, double share,
                          bool *is_held_out, plx_arena *arena) {
    uint32_t *order = plx_arena_alloc(arena, all->count, sizeof *order);
    if (arena->failed) return false;
    for (uint32_t s = 0; s < all->count; s++) order[s] = s;
    plx_random random = plx_random_start(model->seed, PLX_DRAW_SPLIT, 0);
    plx_random_shuffle(&random, order, all->count);
    size_t n_whole = plx_min((size_t)ceil(share * (double)all->count), all->count - 1);
    for (size_t i = 0; i < all->count; i++) {
        size_t s = order[i], cut = plx_answers_sequences(model) ? all->starts[s + (i >= n_whole)]
                                                                : cut_of(all, s, share);
        for (size_t place = cut; place < all->starts[s + 1]; place++)
            if (all->rows[place] != PLX_NO_ROW) is_held_out[all->rows[place]] = true;
    }
    return true;
}

plx_status plx_series_split(plx_split *split, const plx_model *model, const plx_binding *binding,
                            double share, const plx_listener *listener, plx_error *err) {
    plx_arena arena = {0};
    plx_sequences all;
    bool *is_held_out = plx_arena_alloc(&arena, binding->data->n_rows, sizeof(bool));
    size_t least = (plx_is_gated(model) ? 1 : plx_series_window(model)) + plx_horizon(model);
    *split = (plx_split){.training = plx_calloc(binding->n_rows, sizeof(uint32_t))};
    plx_status st = plx_sequences_of(&all, model, binding->data, least, listener, &arena, err);
    if (st == PLX_OK &&
        !(split->training && mark_held_out(model, &all, share, is_held_out, &arena)))
        st = plx_fail_memory(err);
    if (st == PLX_OK) {
        for (size_t i = 0; i < binding->n_rows; i++)
            if (!is_held_out[binding->rows[i]])
                split->training[split->n_training++] = binding->rows[i];
        split->held_out = split->training + split->n_training;
        for (size_t i = 0; i < binding->n_rows; i++)
            if (is_held_out[binding->rows[i]])
                split->held_out[split->n_held_out++] = binding->rows[i];
        if (split->n_held_out && plx_answers_sequences(model))
            plx_tell(listener, PLX_NOTE, "validation: %.3g%% of the sequences", 100 * share);
        else if (split->n_held_out)
            plx_tell(listener, PLX_NOTE, "validation: the last %.3g%% of %s", 100 * share,
                     all.count > 1 ? "each sequence" : "the rows");
    }
    plx_arena_free(&arena);
    return st;
}
