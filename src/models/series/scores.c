/* Scoring a model along its sequences, for a caller and at the end of a fit. */
#include <stdio.h>

#include "models/series/backtest.h"

/* The array "backtest" has these, and then the metrics. */
enum { IS_HELD_OUT, N_ORIGINS, METRICS, N_KEPT = METRICS + PLX_N_BACKTEST_METRICS };

/* Gives each row the answers that were meant for it, and keeps only such rows in the binding. Of a
 * sequence that has one answer, that is one row. */
static plx_status align(const plx_model *model, plx_timeline *line, double *answers,
                        plx_binding *binding, plx_error *err) {
    const plx_sequences *all = &line->all;
    size_t lag = plx_horizon(model), width = model->n_answers, kept = 0;
    uint8_t *marks = plx_arena_alloc(&line->arena, binding->data->n_rows, 1);
    enum { HAS_TARGET = 1, IS_SCORED };
    if (!marks) return plx_fail_memory(err);
    for (size_t i = 0; i < binding->n_rows; i++) marks[binding->rows[i]] = HAS_TARGET;
    for (size_t s = 0; s < all->count; s++) {
        size_t first =
            plx_answers_sequences(model) ? all->starts[s] : plx_first_origin(model, line, s) + lag;
        for (size_t place = all->starts[s + 1]; place-- > first;) {
            size_t row = all->rows[place], origin = all->rows[place - lag];
            if (row == PLX_NO_ROW || origin == PLX_NO_ROW || !marks[row]) continue;
            marks[row] = IS_SCORED;
            memmove(answers + row * width, answers + origin * width, width * sizeof *answers);
            if (plx_answers_sequences(model)) break;
        }
    }
    for (size_t i = 0; i < binding->n_rows; i++)
        if (marks[binding->rows[i]] == IS_SCORED) binding->rows[kept++] = binding->rows[i];
    binding->n_rows = kept;
    return PLX_OK;
}

static plx_status score_rows(plx_predictor *predictor, plx_timeline *line, plx_binding *binding,
                             plx_error *err) {
    plx_series *self = predictor->own;
    double *bound = self->table;
    uint64_t version = self->table_version;
    self->table = NULL;
    self->table_version = plx_net_version(self->model->net);
    plx_status status = plx_series_answer_rows(self, line, &self->table, err);
    if (status == PLX_OK) status = align(self->model, line, self->table, binding, err);
    if (status == PLX_OK) status = plx_score_binding(predictor, binding, err);
    free(self->table);
    self->table = bound;
    self->table_version = version;
    return status;
}

static plx_status score_forecasts(plx_predictor *predictor, plx_timeline *line, plx_error *err) {
    const plx_model *model = predictor->model;
    plx_series *self = predictor->own;
    size_t n_answers = model->n_answers, width = PLX_N_BACKTEST_METRICS + (predictor->interval > 0);
    size_t n_groups = n_answers > 1 ? n_answers + 1 : 1;
    uint32_t *cuts =
        self->since ? plx_arena_alloc(&line->arena, line->all.count, sizeof *cuts) : NULL;
    plx_backtest test = {line, cuts, predictor->interval,
                         .sums = plx_arena_alloc(&line->arena, n_answers + 1, sizeof *test.sums)};
    plx_metric *metrics =
        plx_arena_alloc(&predictor->scores_owned, n_groups, width * sizeof *metrics);
    if (line->arena.failed || !metrics) return plx_fail_memory(err);
    if (cuts) PLX_TRY(plx_find_since(model, line, self->since, cuts, err));
    plx_tell_if_seen(model, line, cuts, &predictor->listener);
    PLX_TRY(plx_backtest_run(&test, self, err));
    if (!test.n_origins)
        return plx_fail(err, PLX_ERR_DATA, "%s has no row to score%s%.60s",
                        line->binding->data->parts[PLX_MAIN_PART].path, cuts ? " since " : "",
                        cuts ? self->since : "");
    for (size_t g = 0; g < n_groups; g++) {
        const plx_error_sums *sums = &test.sums[g ? g - 1 : n_answers];
        const char *subject = g ? model->answers[g - 1].name : NULL;
        plx_backtest_metrics(sums, subject, metrics + g * width);
        if (predictor->interval)
            metrics[(g + 1) * width - 1] =
                (plx_metric){"coverage", subject, sums->n_covered / sums->count};
    }
    predictor->scores =
        (plx_scores){.n_rows = test.n_origins, .metrics = metrics, .n_metrics = n_groups * width};
    return PLX_OK;
}

plx_status plx_series_score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    const plx_model *model = predictor->model;
    plx_binding *binding;
    plx_timeline line;
    PLX_TRY(plx_binding_create(&binding, model->pipeline, data, !model->pipeline->has_local_scale,
                               &predictor->listener, err));
    plx_status status =
        plx_timeline_open(&line, model, binding, plx_rows_seen(model) + (plx_horizon(model) > 0),
                          &predictor->listener, err);
    if (status == PLX_OK)
        status = plx_forecasts_numbers(model) ? score_forecasts(predictor, &line, err)
                                              : score_rows(predictor, &line, binding, err);
    plx_arena_free(&line.arena);
    plx_binding_destroy(binding);
    return status;
}

plx_status plx_model_next_rows(const plx_model *model, const plx_data *data, size_t *next,
                               plx_error *err) {
    plx_binding *binding;
    plx_timeline line;
    const plx_sequences *all = &line.all;
    if (!model->kind->serial)
        return plx_fail(err, PLX_ERR_ARGUMENT, "only a model of sequences has an order of rows");
    PLX_TRY(plx_binding_create(&binding, model->pipeline, data, false, NULL, err));
    plx_status st = plx_timeline_open(&line, model, binding, 0, NULL, err);
    for (size_t row = 0; row < data->n_rows; row++) next[row] = SIZE_MAX;
    for (size_t s = 0; st == PLX_OK && s < all->count; s++)
        for (size_t place = plx_first_origin(model, &line, s); place + 1 < all->starts[s + 1];
             place++)
            if (all->rows[place] != PLX_NO_ROW && all->rows[place + 1] != PLX_NO_ROW)
                next[all->rows[place]] = all->rows[place + 1];
    plx_arena_free(&line.arena);
    plx_binding_destroy(binding);
    return st;
}

static plx_status keep_scores(plx_model *model, const plx_backtest *test, bool is_held_out,
                              plx_error *err) {
    plx_metric metrics[PLX_N_BACKTEST_METRICS];
    plx_model_array *kept;
    if (!test->n_origins) return PLX_OK;
    plx_backtest_metrics(&test->sums[model->n_answers], NULL, metrics);
    PLX_TRY(plx_model_size_array(model, "backtest", false, N_KEPT, &kept, err));
    kept->values.at[IS_HELD_OUT] = is_held_out;
    kept->values.at[N_ORIGINS] = (float)test->n_origins;
    for (size_t i = 0; i < PLX_N_BACKTEST_METRICS; i++)
        kept->values.at[METRICS + i] = isnan(metrics[i].value) ? NAN : (float)metrics[i].value;
    return is_held_out ? plx_intervals_fit(model, test->errors, err) : PLX_OK;
}

plx_status plx_series_backtest(plx_model *model, const plx_model *scout, const plx_timeline *line,
                               const uint32_t *cuts, bool is_held_out, int64_t threads,
                               plx_error *err) {
    plx_predictor *predictor;
    plx_errors errors = {0};
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = threads ? threads : PLX_ALL_CORES};
    PLX_TRY(plx_predictor_create(&predictor, scout, &options, err));
    plx_backtest test = {
        line, cuts, 0, &errors, plx_calloc(model->n_answers + 1, sizeof *test.sums), 0};
    plx_status status =
        test.sums ? plx_backtest_run(&test, predictor->own, err) : plx_fail_memory(err);
    plx_predictor_destroy(predictor);
    if (status == PLX_OK) status = keep_scores(model, &test, is_held_out, err);
    free(test.sums);
    free(errors.at);
    return status;
}

/* Now, so that the order of a file's arrays does not depend on how the fits went. */
plx_status plx_series_forget_backtest(plx_model *model, plx_error *err) {
    static const char *const names[] = {"backtest", "widths", "quantiles", "trust"};
    plx_model_array *array;
    for (size_t i = 0; i < PLX_COUNT_OF(names); i++)
        PLX_TRY(plx_model_size_array(model, names[i], false, 0, &array, err));
    return PLX_OK;
}

bool plx_model_backtest(const plx_model *model, plx_backtest_scores *scores) {
    const plx_model_array *kept = plx_model_find_array(model, "backtest");
    if (!model->kind->serial || !kept || kept->values.count != N_KEPT) return false;
    const float *x = kept->values.at + METRICS;
    *scores = (plx_backtest_scores){(size_t)fmin(fmax(kept->values.at[N_ORIGINS], 0), 1e18),
                                    kept->values.at[IS_HELD_OUT] != 0,
                                    {x[0], x[1], x[2], x[3]},
                                    {x[4], x[5], x[6], x[7]}};
    return true;
}

void plx_series_describe(const plx_model *model, plx_model_info *info) {
    plx_backtest_scores scores;
    if (!plx_model_backtest(model, &scores) || !scores.is_held_out || isnan(scores.model.mase))
        return;
    info->metric = "mase";
    info->held_out_score = scores.model.mase;
    info->constant_score = scores.seasonal_naive.mase;
}
