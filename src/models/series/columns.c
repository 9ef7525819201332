/* The columns of a model with a local scale: which units are targets, which are known in advance,
 * and the calendar. */
#include "models/series/series.h"

enum { MAX_LAGGED_INPUTS = 512, MAX_FUTURE_UNITS = 1000, MAX_PERIODS = 12 };

typedef enum column_role { TARGET, FUTURE, PAST, CLOCK, N_ROLES } column_role;

/* In steps; for months the window has the season. A cycle counts once the rows span two of it, and
 * a harmonic if it has four rows. */
static size_t list_periods(const plx_calendar *calendar, const plx_sequences *all, float *periods) {
    static const struct {
        double seconds;
        int harmonics;
    } cycles[] = {{PLX_YEAR, 4}, {PLX_YEAR / 12, 2}, {7 * PLX_DAY, 3}, {PLX_DAY, 3}};
    double first = INFINITY, last = -INFINITY;
    size_t count = 0;
    if (!all->times || calendar->is_plain || !(calendar->step > 0) || plx_calendar_months(calendar))
        return 0;
    for (size_t place = 0; place < all->n_places; place++) {
        first = fmin(first, all->times[place]);
        last = fmax(last, all->times[place]);
    }
    for (size_t c = 0; c < PLX_COUNT_OF(cycles) - (calendar->time_of_day != NULL); c++)
        for (int k = 1;
             k <= cycles[c].harmonics && last - first >= (c == 1 ? 24 : 2) * cycles[c].seconds; k++)
            if (cycles[c].seconds / k >= (k > 1 ? 3.9 : 2.1) * calendar->step)
                periods[count++] = (float)(cycles[c].seconds / k / calendar->step);
    return count;
}

/* The date, counted in steps. */
static void add_clock(plx_pipeline *pipeline, const plx_data *data, const plx_calendar *calendar,
                      const plx_sequences *all) {
    double first = INFINITY;
    for (size_t place = 0; place < all->n_places; place++) first = fmin(first, all->times[place]);
    size_t column = plx_column_named(data, calendar->date), place = pipeline->n_features++;
    for (; place && pipeline->features[place - 1].column > column; place--)
        pipeline->features[place] = pipeline->features[place - 1];
    pipeline->features[place] = (plx_field){.name = plx_copy_text(&pipeline->owned, calendar->date),
                                            .column = column,
                                            .center = first,
                                            .fill = first,
                                            .scale = 1 / calendar->step,
                                            .is_date = true,
                                            .date_order = calendar->order,
                                            .zone = calendar->zone};
}

static plx_status mark_future(const plx_pipeline *pipeline, const plx_data *data, const char *list,
                              column_role *roles, plx_error *err) {
    size_t *columns, count;
    plx_status status = plx_table_select(data, list, &columns, &count, err);
    for (size_t i = 0; status == PLX_OK && i < count; i++) {
        size_t f = 0;
        while (f < pipeline->n_features && pipeline->features[f].column != columns[i]) f++;
        if (f == pipeline->n_features || roles[f] == TARGET)
            status = plx_fail(err, PLX_ERR_ARGUMENT,
                              "\"%.*s\" is a target or was left out, so it cannot be in --future",
                              PLX_QUOTED(data->columns[columns[i]].info.name));
        else
            roles[f] = FUTURE;
    }
    free(columns);
    return status;
}

static size_t list_units(const plx_field *field, uint32_t *words) {
    for (size_t i = 0; i + 1 < field->width; i++) {
        *words++ = (uint32_t)(field->first + i);
        *words++ = (uint32_t)(field->first + field->width - 1);
    }
    return field->width - 1;
}

static plx_status add_arrays(plx_model *model, const column_role *roles, uint32_t *frame,
                             plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    size_t n_targets = pipeline->n_targets, counts[N_ROLES] = {0}, done = 0;
    plx_model_array *features, *units, *array;
    PLX_TRY(plx_model_size_array(model, "features", true, n_targets, &features, err));
    PLX_TRY(plx_model_size_array(model, "units", true,
                                 2 * (pipeline->n_inputs - pipeline->n_features), &units, err));
    for (size_t t = 0; t < n_targets; t++) {
        plx_array_wholes(features)[t] = (uint32_t)plx_feature_of_target(pipeline, t);
        done += list_units(&pipeline->features[plx_array_wholes(features)[t]],
                           plx_array_wholes(units) + 2 * done);
    }
    for (column_role role = FUTURE; role < N_ROLES; done += counts[role++])
        for (size_t f = 0; f < pipeline->n_features; f++)
            if (roles[f] == role)
                counts[role] += list_units(&pipeline->features[f],
                                           plx_array_wholes(units) + 2 * (done + counts[role]));
    if (counts[FUTURE] > MAX_FUTURE_UNITS)
        return plx_fail(err, PLX_ERR_LIMIT, "--future takes at most %d numbers and categories",
                        MAX_FUTURE_UNITS);
    size_t most_lags = MAX_LAGGED_INPUTS / plx_max(counts[FUTURE] + counts[PAST], 1);
    frame[PLX_LAGS] = (uint32_t)plx_min(frame[PLX_LAGS], plx_max(most_lags, 1));
    frame[PLX_N_FUTURE] = (uint32_t)counts[FUTURE];
    PLX_TRY(plx_model_size_array(model, "frame", true, PLX_FRAME_WORDS, &array, err));
    memcpy(array->values.at, frame, PLX_FRAME_WORDS * sizeof *frame);
    PLX_TRY(plx_model_size_array(model, "knees", false, n_targets, &array, err));
    PLX_TRY(plx_model_size_array(model, "effects", false, n_targets * counts[FUTURE], &array, err));
    return plx_model_size_array(model, "baseline", false,
                                n_targets * frame[PLX_LOOKBACK] * plx_horizon(model), &array, err);
}

plx_status plx_frame_columns(plx_model *model, const plx_data *data, const char *future,
                             const plx_calendar *calendar, const plx_sequences *all,
                             uint32_t frame[PLX_FRAME_WORDS], plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    float periods[MAX_PERIODS];
    size_t n_periods = frame[PLX_LAGS] ? list_periods(calendar, all, periods) : 0;
    for (size_t f = 0; f < pipeline->n_features; f++) /* the user has kept the dates as they are */
        if (pipeline->features[f].column == plx_column_named(data, calendar->date)) n_periods = 0;
    plx_model_array *array;
    PLX_TRY(plx_model_size_array(model, "periods", false, n_periods, &array, err));
    if (n_periods) memcpy(array->values.at, periods, n_periods * sizeof *periods);
    if (n_periods) add_clock(pipeline, data, calendar, all);
    for (size_t f = 0; f < pipeline->n_features; f++) pipeline->features[f].flags_missing = true;
    plx_pipeline_lay_out(pipeline);
    column_role *roles = plx_calloc(pipeline->n_features, sizeof *roles);
    plx_status status = !roles || pipeline->owned.failed ? plx_fail_memory(err) : PLX_OK;
    if (roles && status == PLX_OK) {
        for (size_t f = 0; f < pipeline->n_features; f++)
            roles[f] = pipeline->features[f].is_date ? CLOCK : PAST;
        for (size_t t = 0; t < pipeline->n_targets; t++)
            roles[plx_feature_of_target(pipeline, t)] = TARGET;
        status = mark_future(pipeline, data, future, roles, err);
    }
    if (roles && status == PLX_OK) status = add_arrays(model, roles, frame, err);
    free(roles);
    return status;
}
