/* Scoring a model along its sequences. Rows with less than a window behind them are left out, but
 * for a recurrent net no more than half of a sequence. */
#include <math.h>

#include "models/series/series.h"

static size_t first_scored(const plx_model *model, const plx_sequences *all, size_t s) {
    size_t half = plx_is_time_delay(model) ? SIZE_MAX : (all->starts[s + 1] - all->starts[s]) / 2;
    return all->starts[s] + plx_min(plx_series_window(model) - 1, half);
}

/* Gives each row the outputs that were meant for it, and keeps only such rows in the binding. */
static plx_status align(const plx_model *model, plx_series_table *table, plx_binding *binding,
                        plx_error *err) {
    const plx_sequences *all = &table->sequences;
    size_t lag = plx_horizon(model), width = model->net->n_outputs, kept = 0;
    bool *is_scored = plx_arena_alloc(&table->arena, binding->data->n_rows, sizeof(bool));
    if (!is_scored) return plx_fail_memory(err);
    for (size_t s = 0; s < all->count; s++)
        for (size_t place = all->starts[s + 1]; place-- > first_scored(model, all, s) + lag;) {
            if (all->rows[place] == PLX_NO_ROW || all->rows[place - lag] == PLX_NO_ROW) continue;
            is_scored[all->rows[place]] = true;
            memmove(table->outputs + all->rows[place] * width,
                    table->outputs + all->rows[place - lag] * width, width * sizeof(float));
        }
    for (size_t i = 0; i < binding->n_rows; i++)
        if (is_scored[binding->rows[i]]) binding->rows[kept++] = binding->rows[i];
    binding->n_rows = kept;
    return PLX_OK;
}

typedef struct errors {
    double count, squared, absolute, naive;
} errors;

static void add_metrics(plx_metric *metrics, const char *subject, errors sums) {
    metrics[0] = (plx_metric){"rmse", subject, sqrt(sums.squared / sums.count)};
    metrics[1] = (plx_metric){"mae", subject, sums.absolute / sums.count};
    metrics[2] = (plx_metric){"naive_rmse", subject, sqrt(sums.naive / sums.count)};
}

/* `sums` has one for each answer, and then one for all. Whether the place had a target. */
static bool count_place(const plx_model *model, const plx_binding *binding,
                        const plx_series_table *table, size_t place, size_t end, errors *sums) {
    const uint32_t *rows = table->sequences.rows;
    size_t n_targets = model->pipeline->n_targets, n_answers = model->n_answers;
    bool counts = false;
    for (size_t k = 0; k < n_answers && place + 1 + k / n_targets < end; k++) {
        if (rows[place] == PLX_NO_ROW || rows[place + 1 + k / n_targets] == PLX_NO_ROW) continue;
        const plx_field *target = &model->pipeline->targets[k % n_targets];
        size_t column = binding->targets[k % n_targets].column;
        double actual = plx_table_cell(binding->data, rows[place + 1 + k / n_targets], column);
        double change = actual - plx_table_cell(binding->data, rows[place], column);
        double error =
            table->outputs[rows[place] * n_answers + k] / target->scale + target->center - actual;
        if (isnan(change)) continue;
        for (int i = 0; i < 2; i++) {
            errors *to = &sums[i ? n_answers : k];
            to->count++, to->squared += error * error, to->absolute += fabs(error);
            to->naive += change * change;
        }
        counts = true;
    }
    return counts;
}

static plx_status score_forecasts(plx_predictor *predictor, const plx_binding *binding,
                                  const plx_series_table *table, plx_error *err) {
    const plx_model *model = predictor->model;
    const plx_sequences *all = &table->sequences;
    size_t n_answers = model->n_answers, n_rows = 0;
    errors *sums = plx_arena_alloc(&predictor->scores_owned, n_answers + 1, sizeof *sums);
    plx_metric *metrics =
        plx_arena_alloc(&predictor->scores_owned, n_answers + 1, 3 * sizeof *metrics);
    if (!sums || !metrics) return plx_fail_memory(err);
    for (size_t s = 0; s < all->count; s++)
        for (size_t place = first_scored(model, all, s); place < all->starts[s + 1]; place++)
            n_rows += count_place(model, binding, table, place, all->starts[s + 1], sums);
    add_metrics(metrics, NULL, sums[n_answers]);
    for (size_t k = 0; k < n_answers; k++)
        add_metrics(metrics + 3 * (k + 1), model->answers[k].name, sums[k]);
    predictor->scores = (plx_scores){
        .n_rows = n_rows, .metrics = metrics, .n_metrics = n_answers > 1 ? 3 * (n_answers + 1) : 3};
    return PLX_OK;
}

static plx_status score(plx_predictor *predictor, plx_binding *binding, plx_series_table *table,
                        plx_error *err) {
    const plx_model *model = predictor->model;
    size_t least = plx_rows_seen(model) + (plx_horizon(model) > 0);
    PLX_TRY(plx_series_run_table(predictor, binding, least, table, err));
    if (plx_horizon(model) && !plx_is_classifier(model))
        return score_forecasts(predictor, binding, table, err);
    PLX_TRY(align(model, table, binding, err));
    return plx_score_binding(predictor, binding, err);
}

plx_status plx_series_score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_series *self = predictor->own;
    plx_binding *binding;
    PLX_TRY(plx_binding_create(&binding, predictor->model->pipeline, data, true,
                               &predictor->listener, err));
    plx_series_table bound = self->table;
    self->table = (plx_series_table){0};
    plx_status st = score(predictor, binding, &self->table, err);
    plx_arena_free(&self->table.arena);
    self->table = bound;
    plx_binding_destroy(binding);
    return st;
}

plx_status plx_model_next_rows(const plx_model *model, const plx_data *data, size_t *next,
                               plx_error *err) {
    plx_arena arena = {0};
    plx_sequences all;
    if (!model->kind->serial)
        return plx_fail(err, PLX_ERR_ARGUMENT, "only a model of sequences has an order of rows");
    plx_status st = plx_sequences_of(&all, model, data, 0, NULL, &arena, err);
    for (size_t row = 0; row < data->n_rows; row++) next[row] = SIZE_MAX;
    for (size_t s = 0; st == PLX_OK && s < all.count; s++)
        for (size_t place = first_scored(model, &all, s); place + 1 < all.starts[s + 1]; place++)
            if (all.rows[place] != PLX_NO_ROW && all.rows[place + 1] != PLX_NO_ROW)
                next[all.rows[place]] = all.rows[place + 1];
    plx_arena_free(&arena);
    return st;
}
