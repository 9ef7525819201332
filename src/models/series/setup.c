/* What the kinds for sequences find out about their table, before there is a net. */
#include <stdio.h>

#include "models/series/series.h"

enum { USUAL_WINDOW = 32, LONGEST_WINDOW = 512, MAX_BASELINE = 1 << 22, MIN_LOOKBACK = 36 };

static bool reads_windows(const plx_model *model) { return model->kind == &plx_forecast_kind; }

size_t plx_feature_of_target(const plx_pipeline *pipeline, size_t target) {
    size_t f = 0;
    while (f < pipeline->n_features &&
           pipeline->features[f].column != pipeline->targets[target].column)
        f++;
    return f;
}

/* Whether each of several sequences has one value of the target. */
static bool is_constant_within(const plx_sequences *all, const plx_data *data, size_t column) {
    for (size_t s = 0; s < all->count; s++) {
        double first = NAN;
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++) {
            double x = all->rows[place] == PLX_NO_ROW
                           ? NAN
                           : plx_table_cell(data, all->rows[place], column);
            if (isnan(first)) first = x;
            if (x < first || x > first) return false;
        }
    }
    return all->count > 1;
}

/* Whether a target comes beside the table and not in it, so that its past is no input. */
static bool is_apart(const plx_data *data, size_t target) {
    size_t n_own = data->parts[PLX_MAIN_PART].matrix.n_columns;
    for (size_t c = 0; c < n_own; c++)
        if (!strcmp(data->columns[c].info.name, data->columns[target].info.name)) return false;
    return true;
}

/* Forecasting a label from its own past would score well, and tell nothing of the other columns. */
static plx_status choose_task(plx_model *model, const plx_data *data,
                              const plx_model_options *options, const plx_calendar *calendar,
                              plx_error *err) {
    double *horizon = &model->parameters[PLX_HORIZON], *per = &model->parameters[PLX_OWN_PARAMETER];
    plx_ordering_rules rules = {0};
    size_t *targets, count;
    PLX_TRY(plx_find_one_column(data, options->sequence, "tell the sequences apart",
                                &rules.sequence, err));
    PLX_TRY(plx_table_select(data, options->target, &targets, &count, err));
    size_t first = count ? *targets : data->n_columns - 1;
    free(targets);
    plx_arena arena = {0};
    plx_sequences all;
    plx_status status = plx_sequences_find(&all, data, &rules, &arena, err);
    bool is_constant = status == PLX_OK && is_constant_within(&all, data, first);
    plx_arena_free(&arena);
    PLX_TRY(status);
    const plx_column *column = &data->columns[first];
    bool has_others = data->n_columns > plx_max(count, 1) + !!rules.sequence + !!calendar->date;
    bool holds_labels =
        options->task ? options->task == PLX_TASK_CLASSIFICATION
                      : column->words || column->type == PLX_TYPE_BOOLEAN || column->is_declared;
    if (isnan(*per)) *per = is_constant && !(*horizon > 0);
    if (isnan(*horizon))
        *horizon = !(*per == 1 || ((holds_labels || is_apart(data, first)) && has_others));
    if (*per == 1 && (*horizon > 0 || !is_constant))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "one prediction per sequence needs a horizon of 0, and a --sequence within "
                        "which \"%.*s\" does not change",
                        PLX_QUOTED(column->info.name));
    return PLX_OK;
}

plx_status plx_series_prepare(plx_model *model, const plx_data *data,
                              const plx_model_options *options, plx_pipeline_options *columns,
                              plx_error *err) {
    plx_calendar calendar;
    if (options->future && !reads_windows(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "inputs that are known in advance need --model forecast");
    PLX_TRY(plx_calendar_find(&calendar, data, options, err));
    if (plx_is_gated(model)) PLX_TRY(choose_task(model, data, options, &calendar, err));
    columns->looks_ahead = model->parameters[PLX_HORIZON] != 0;
    columns->times[0] = calendar.date;
    columns->times[1] =
        calendar.month && columns->looks_ahead ? calendar.month : calendar.time_of_day;
    return PLX_OK;
}

static bool can_be_local(const plx_model *model, const plx_model_options *options) {
    const plx_pipeline *pipeline = model->pipeline;
    bool can =
        plx_forecasts_numbers(model) && !pipeline->projection && options->loss != PLX_LOSS_POISSON;
    for (size_t t = 0; can && t < pipeline->n_targets; t++) {
        size_t f = plx_feature_of_target(pipeline, t);
        can = f < pipeline->n_features && !pipeline->features[f].categories;
    }
    return can;
}

typedef struct survey {
    plx_model *model;
    const plx_data *data;
    const plx_model_options *options;
    plx_ordering_rules *rules;
    plx_sequences all;
    size_t seasons[2];
    bool is_steady;
    plx_arena arena;
} survey;

/* With a local scale one series that was never negative makes a floor; else all must be so. */
static plx_status look_at_targets(survey *self, plx_error *err) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const plx_sequences *all = &self->all;
    double *x = plx_arena_alloc(&self->arena, all->n_places, sizeof *x);
    plx_model_array *floors;
    if (!x) return plx_fail_memory(err);
    PLX_TRY(plx_model_size_array(self->model, "floors", true, pipeline->n_targets, &floors, err));
    bool has_season = !isnan(self->model->parameters[self->model->kind->entry.n_parameters - 1]);
    if (has_season) self->seasons[0] = plx_season(self->model);
    self->is_steady = true;
    for (size_t t = 0; t < pipeline->n_targets; t++) {
        uint32_t n_floored = 0;
        for (size_t s = 0; s < all->count; s++) {
            bool is_negative = false;
            for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++) {
                size_t row = all->rows[place];
                x[place] = row == PLX_NO_ROW
                               ? NAN
                               : plx_table_cell(self->data, row, pipeline->targets[t].column);
            }
            plx_limits usual =
                plx_unmarked_range(x + all->starts[s], all->starts[s + 1] - all->starts[s], 1);
            for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++)
                is_negative |= x[place] < 0 && !plx_is_mark_of_gap(x[place], usual);
            n_floored += !is_negative;
        }
        plx_array_wholes(floors)[t] =
            pipeline->scaling == PLX_SCALING_NONE && !reads_windows(self->model) ? 0 : n_floored;
        self->is_steady &= plx_is_steady(all, x);
        if (has_season && self->seasons[0] < 2) continue;
        PLX_TRY(plx_blank_outliers(all, x, err));
        plx_find_seasons(&self->rules->calendar, all, x, self->seasons);
    }
    self->seasons[0] = plx_max(self->seasons[0], 1);
    self->model->parameters[self->model->kind->entry.n_parameters - 1] = (double)self->seasons[0];
    return PLX_OK;
}

/* Whole seasons: a few horizons, and little more than half of the longest series. */
static size_t choose_lookback(const survey *self) {
    size_t season = self->seasons[0], horizon = plx_max(plx_horizon(self->model), 1);
    size_t wanted = plx_max(4 * plx_max(horizon, season), MIN_LOOKBACK);
    wanted = plx_max(wanted, self->seasons[1] * (self->seasons[1] < 200 ? 3 : 1) + season);
    wanted = plx_min(plx_min(wanted, self->all.longest * 3 / 5), MAX_BASELINE / horizon);
    wanted = plx_min(plx_round_up(wanted, season), PLX_MAX_LOOKBACK / season * season);
    return plx_max(wanted, plx_max(2 * season, 2));
}

static plx_status choose_scale(survey *self, plx_error *err) {
    plx_model *model = self->model;
    double always = PLX_SCALE_LOCAL, *window = &model->parameters[PLX_WINDOW];
    double *scale =
        reads_windows(model) ? &always : &model->parameters[model->kind->entry.n_parameters - 2];
    if (isnan(*scale))
        *scale = can_be_local(model, self->options) &&
                 model->pipeline->scaling != PLX_SCALING_NONE &&
                 (!self->is_steady || self->seasons[0] > 1);
    if (*scale == PLX_SCALE_GLOBAL) {
        const plx_model_array *floors = plx_model_find_array(model, "floors");
        for (size_t t = 0; floors && t < floors->values.count; t++)
            if (plx_array_wholes(floors)[t] < self->all.count) plx_array_wholes(floors)[t] = 0;
        return PLX_OK;
    }
    if (!can_be_local(model, self->options))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "%s is for forecasts of numbers from the table's own columns, without a "
                        "projection or the poisson loss",
                        reads_windows(model) ? "the kind forecast" : "a local scale");
    size_t lookback =
        reads_windows(model) && !isnan(*window) ? (size_t)*window : choose_lookback(self);
    if (lookback <= self->seasons[0])
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the window of %zu rows must be longer than the season of %zu", lookback,
                        self->seasons[0]);
    if (self->seasons[1] > lookback) self->seasons[1] = 0;
    size_t lags = plx_min(plx_max(plx_max(plx_horizon(model), self->seasons[0]), 8), lookback);
    uint32_t frame[PLX_FRAME_WORDS] = {(uint32_t)lookback, (uint32_t)self->seasons[1],
                                       reads_windows(model) ? (uint32_t)lags : 0};
    if (reads_windows(model)) *window = (double)lookback;
    PLX_TRY(plx_adopt_marks(model->pipeline, self->data, &self->options->listener, err));
    return plx_frame_columns(model, self->data, self->options->future, &self->rules->calendar,
                             &self->all, frame, err);
}

static void tell_findings(const survey *self) {
    const plx_listener *listener = &self->options->listener;
    const plx_calendar *calendar = &self->rules->calendar;
    const plx_model *model = self->model;
    plx_framing framing = plx_framing_of(model);
    if (calendar->date && calendar->step > 0)
        plx_tell(listener, PLX_NOTE, "dates: \"%.*s\"%s%.60s%s, in steps of %s%s",
                 PLX_QUOTED(calendar->date), calendar->month ? " and \"" : "",
                 calendar->month ? calendar->month : "", calendar->month ? "\"" : "",
                 plx_calendar_spell_step(calendar).text,
                 calendar->closed_days ? ", but for some days of the week" : "");
    else if (calendar->date && !calendar->is_plain)
        plx_tell(listener, PLX_WARNING,
                 "the steps of \"%.*s\" are uneven or repeat, but the rows count as equally spaced",
                 PLX_QUOTED(calendar->date));
    if (self->seasons[1])
        plx_tell(listener, PLX_NOTE, "seasons: %zu and %zu rows", self->seasons[0],
                 self->seasons[1]);
    else if (self->seasons[0] > 1)
        plx_tell(listener, PLX_NOTE, "season: %zu rows", self->seasons[0]);
    else if (plx_forecasts_numbers(model))
        plx_tell(listener, PLX_NOTE, "season: none%s; --set season=N gives one",
                 calendar->date ? "" : ", as there are no dates");
    if (plx_answers_sequences(model))
        plx_tell(listener, PLX_NOTE, "sequences: %zu, with one prediction for each",
                 self->all.count);
    else
        plx_tell(listener, PLX_NOTE, "sequences: %zu, with a window of %zu and a horizon of %zu",
                 self->all.count, plx_series_window(model), plx_horizon(model));
    if (framing.lookback && !framing.lags)
        plx_tell(listener, PLX_NOTE, "scale: each series' own, from its last %zu rows",
                 framing.lookback);
}

static plx_status run_survey(survey *self, plx_error *err) {
    plx_model *model = self->model;
    plx_ordering_rules *rules = self->rules;
    double *window = &model->parameters[PLX_WINDOW], *horizon = &model->parameters[PLX_HORIZON];
    for (const double *x = window; x <= horizon; x++)
        if (*x > floor(*x))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the %s must be a whole number of rows",
                            x == window ? "window" : "horizon");
    PLX_TRY(plx_find_one_column(self->data, self->options->sequence, "tell the sequences apart",
                                &rules->sequence, err));
    PLX_TRY(plx_calendar_find(&rules->calendar, self->data, self->options, err));
    rules->needs_single_times = *horizon != 0 && !plx_is_classifier(model);
    rules->longest_gap = PLX_MAX_LOOKBACK;
    PLX_TRY(plx_sequences_find(&self->all, self->data, rules, &self->arena, err));
    if (reads_windows(model) && rules->calendar.date && !(rules->calendar.step > 0) &&
        self->all.longest > 1)
        return plx_fail(
            err, PLX_ERR_DATA,
            "%s: the steps of \"%.*s\" are uneven, so a forecast would be for no particular time; "
            "resample the rows to one step, or name the column in --ignore to forecast row by row",
            self->data->parts[PLX_MAIN_PART].path, PLX_QUOTED(rules->calendar.date));
    if (rules->needs_single_times) PLX_TRY(look_at_targets(self, err));
    size_t longest = self->all.longest;
    if (isnan(*horizon))
        *horizon =
            (double)plx_max(plx_min(plx_round_up(8, plx_max(self->seasons[0], 1)), longest / 3), 1);
    if (isnan(*window) && plx_answers_sequences(model))
        *window = (double)plx_min(longest, LONGEST_WINDOW);
    if (isnan(*window) && !reads_windows(model))
        *window = (double)plx_min(
            plx_max(longest / (plx_is_gated(model) ? 1 + (self->all.count < 8) * 3 : 4), 2),
            USUAL_WINDOW);
    PLX_TRY(choose_scale(self, err));
    tell_findings(self);
    return PLX_OK;
}

plx_status plx_series_survey(plx_model *model, const plx_data *data,
                             const plx_model_options *options, plx_ordering_rules *rules,
                             plx_error *err) {
    survey self = {.model = model, .data = data, .options = options, .rules = rules};
    *rules = (plx_ordering_rules){0};
    plx_status status = run_survey(&self, err);
    plx_arena_free(&self.arena);
    return status;
}

plx_status plx_series_keep_rules(plx_model *model, const plx_ordering_rules *rules,
                                 plx_error *err) {
    PLX_TRY(plx_calendar_store(&rules->calendar, model->net, err));
    return plx_net_set_attribute(model->net, "sequence", rules->sequence, err);
}

plx_status plx_series_check(const plx_model *model, plx_error *err) {
    size_t last = model->kind->entry.n_parameters - 1;
    for (size_t i = 0; i <= last; i++) {
        double value = model->parameters[i];
        bool is_count = i != PLX_OWN_PARAMETER || model->kind->entry.parameters[i].least >= 0;
        if (is_count && (value > floor(value) || (isnan(value) && i <= PLX_HORIZON)))
            return plx_fail(err, PLX_ERR_ARGUMENT, "the %s must be a whole number",
                            model->kind->entry.parameters[i].name);
    }
    if (plx_horizon(model) > 1 && plx_is_classifier(model))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "classes are forecast with a horizon of 1; predict --steps goes further");
    plx_framing framing = plx_framing_of(model);
    size_t n_inputs = plx_framing_width(&framing) * plx_rows_seen(model);
    size_t n_outputs = model->pipeline->n_outputs * plx_max(plx_horizon(model), 1);
    if (!model->net ||
        (model->net->n_inputs == n_inputs && model->net->n_outputs == n_outputs && n_outputs))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the net has %zu inputs and %zu outputs, but the columns, the window and the "
                    "horizon need %zu and %zu",
                    model->net->n_inputs, model->net->n_outputs, n_inputs, n_outputs);
}

/* x+1, y+1, x+2, y+2... The arrays are checked here, since only a file can spoil them. */
plx_status plx_series_name_answers(plx_model *model, plx_error *err) {
    plx_framing framing = plx_framing_of(model);
    if (!plx_framing_is_sound(model) || !plx_intervals_suit(model) ||
        reads_windows(model) != (framing.lags > 0))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "the model's arrays do not fit its columns and its horizon");
    model->pipeline->has_local_scale = framing.lookback;
    if (!plx_forecasts_numbers(model)) return PLX_OK;
    size_t n_targets = model->pipeline->n_targets;
    model->n_answers = model->net->n_outputs;
    model->answers = plx_arena_alloc(&model->owned, model->n_answers, sizeof *model->answers);
    for (size_t k = 0; model->answers && k < model->n_answers; k++) {
        const char *target = model->targets[k % n_targets].name;
        size_t size = strlen(target) + sizeof "+10000";
        char *name = plx_arena_alloc(&model->owned, size, 1);
        if (!name) break;
        snprintf(name, size, "%s+%zu", target, k / n_targets + 1);
        model->answers[k].name = name;
    }
    return model->owned.failed ? plx_fail_memory(err) : PLX_OK;
}
