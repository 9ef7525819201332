/* A model's first answer over the plane of two inputs, and the rows that lie on it. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { SIDE = 96, MOST_ROWS = 1000 };

typedef struct plane {
    const plx_model *model;
    const plx_data *data;
    size_t axes[2], columns[2], stride;
    double least[2], most[2];
    double *numbers; /* a line of the plane, and after it its answers */
    const char **texts;
} plane;

/* By name, or else by position. */
static size_t column_for(const plane *p, const plx_model_column *wanted, size_t place) {
    size_t count = plx_data_column_count(p->data);
    size_t named = find_column(p->data, wanted->name);
    return named != SIZE_MAX ? named : place < count ? place : count - 1;
}

/* A number as it is, and a category as its place among the labels. */
static double value_of(const plane *p, const plx_model_column *column, size_t row, size_t at) {
    const char *text = plx_data_text(p->data, row, at);
    double number = plx_data_number(p->data, row, at);
    if (!column->labels) return number;
    for (size_t k = 0; column->one_hot && k < column->n_labels; k++) {
        plx_model_column own = {.name = column->one_hot[k]};
        if (plx_data_number(p->data, row, column_for(p, &own, at + k)) == 1) return (double)k;
    }
    for (size_t k = 0; !column->one_hot && k < column->n_labels; k++)
        if (text ? !strcmp(text, column->labels[k]) : strtod(column->labels[k], NULL) == number)
            return (double)k;
    return NAN;
}

static plx_status find_axis(plane *p, const json_t *request, size_t a, plx_error *err) {
    if (!read_index(json_object_get(request, a ? "y" : "x"), plx_model_describe(p->model)->n_inputs,
                    &p->axes[a]) ||
        plx_model_input(p->model, p->axes[a])->labels ||
        plx_model_input(p->model, p->axes[a])->is_date)
        return refuse(err, "the axes must be two inputs that are numbers");
    double least = INFINITY, most = -INFINITY;
    p->columns[a] = column_for(p, plx_model_input(p->model, p->axes[a]), p->axes[a]);
    for (size_t row = 0; row < plx_data_row_count(p->data); row += p->stride) {
        double cell = plx_data_number(p->data, row, p->columns[a]);
        least = fmin(least, cell), most = fmax(most, cell);
    }
    if (!(least <= most)) return refuse(err, "an axis has no numbers in these rows");
    double margin = most > least ? 0.1 * (most - least) : 1;
    p->least[a] = least - margin, p->most[a] = most + margin;
    return PLX_OK;
}

/* The other inputs are held at their means, and categories and dates at those of the first row. */
static void hold_others(plane *p, size_t n) {
    for (size_t i = 0; i < n; i++) {
        const plx_model_column *input = plx_model_input(p->model, i);
        size_t at = column_for(p, input, i);
        double sum = 0, count = 0, first = value_of(p, input, 0, at);
        for (size_t row = 0; row < plx_data_row_count(p->data); row += p->stride) {
            double cell = plx_data_number(p->data, row, at);
            if (!isnan(cell)) sum += cell, count++;
        }
        for (size_t x = 0; x < SIDE; x++) {
            p->numbers[x * n + i] = count > 0 ? sum / count : NAN;
            if (input->is_date) {
                p->numbers[x * n + i] = plx_data_number(p->data, 0, at);
                p->texts[x * n + i] = plx_data_text(p->data, 0, at);
            }
            if (input->labels)
                p->texts[x * n + i] = input->labels[isnan(first) ? 0 : (size_t)first];
        }
    }
}

static double along(const plane *p, size_t a, size_t step) {
    return p->least[a] + (p->most[a] - p->least[a]) * ((double)step + 0.5) / SIDE;
}

/* Each cell has the answer, and for a classifier that label's probability; the top line is first.
 */
static plx_status answer_plane(plane *p, plx_predictor *predictor, float *cells, plx_error *err) {
    const plx_model_info *info = plx_model_describe(p->model);
    size_t n = info->n_inputs, width = info->n_answers;
    double *answers = p->numbers + SIDE * n;
    hold_others(p, n);
    for (size_t y = SIDE; y--;) {
        for (size_t x = 0; x < SIDE; x++) {
            p->numbers[x * n + p->axes[0]] = along(p, 0, x);
            p->numbers[x * n + p->axes[1]] = along(p, 1, y);
        }
        TRY(plx_predictor_run(predictor, p->numbers, p->texts, SIDE, answers, err));
        for (const double *row = answers; row < answers + SIDE * width; row += width) {
            bool has_odds =
                info->task == PLX_TASK_CLASSIFICATION && *row >= 0 && *row + 1 < (double)width;
            *cells++ = (float)*row;
            *cells++ = has_odds ? (float)row[1 + (size_t)*row] : 1;
        }
    }
    return PLX_OK;
}

static plx_status add_rows(const plane *p, call *c, json_t *view) {
    const plx_model_column *target = plx_model_target(p->model, 0);
    size_t count = (plx_data_row_count(p->data) + p->stride - 1) / p->stride,
           at = column_for(p, target, plx_model_describe(p->model)->n_inputs);
    bool has_target = find_column(p->data, target->name) != SIZE_MAX || target->one_hot ||
                      (find_column(p->data, plx_model_input(p->model, 0)->name) == SIZE_MAX &&
                       plx_data_column_count(p->data) > plx_model_describe(p->model)->n_inputs);
    float *points = add_floats(c, view, "points", 3 * count);
    if (!points) return out_of_memory(&c->err);
    for (size_t i = 0; i < count; i++) {
        for (size_t a = 0; a < 2; a++)
            *points++ = (float)plx_data_number(p->data, i * p->stride, p->columns[a]);
        *points++ = has_target ? (float)value_of(p, target, i * p->stride, at) : NAN;
    }
    return PLX_OK;
}

plx_status view_regions(session *s, call *c, const json_t *request, json_t *view) {
    TRY(need_data(s, &c->err));
    const plx_model_info *info = plx_model_describe(s->model);
    plane p = {s->model, s->table->data,
               .stride = plx_data_row_count(s->table->data) / MOST_ROWS + 1};
    plx_predictor *predictor;
    if (!info->n_targets) return refuse(&c->err, "the network has no output yet");
    TRY(find_axis(&p, request, 0, &c->err));
    TRY(find_axis(&p, request, 1, &c->err));
    TRY(add_rows(&p, c, view));
    TRY(plx_predictor_create(&predictor, s->model, NULL, &c->err));
    put(view, "bounds", json_pack("[ffff]", p.least[0], p.most[0], p.least[1], p.most[1]));
    p.numbers = calloc(SIDE, (info->n_inputs + info->n_answers) * sizeof *p.numbers);
    p.texts = calloc(SIDE, info->n_inputs * sizeof *p.texts);
    float *cells = add_floats(c, view, "cells", (size_t)2 * SIDE * SIDE);
    plx_status status = p.numbers && p.texts && cells ? answer_plane(&p, predictor, cells, &c->err)
                                                      : out_of_memory(&c->err);
    free(p.numbers);
    free((void *)p.texts);
    plx_predictor_destroy(predictor);
    return status;
}
