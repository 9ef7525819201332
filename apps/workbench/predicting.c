/* Predictions, in the user's units: for the new rows, for one row that is changed, and a map's
 * most unusual rows. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { PAGE = 10, N_UNUSUAL = 10, BLOCK = 4096 };

plx_status open_predictor(plx_predictor **out, bool *has_bounds, const session *s,
                          const json_t *request, plx_listener listener, plx_error *err) {
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = PLX_ALL_CORES,
                                     .listener = listener,
                                     .interval = number_in(request, "level", 0)};
    plx_status status = plx_predictor_create(out, s->model, &options, err);
    *has_bounds = status == PLX_OK && options.interval;
    if (status != PLX_ERR_UNSUPPORTED || !options.interval) return status;
    options.interval = 0;
    return plx_predictor_create(out, s->model, &options, err);
}

/* A predictor, with room for some rows of its answers. */
typedef struct asking {
    plx_predictor *predictor;
    collector warnings;
    size_t width;
    double *answers;
} asking;

/* Close it also after a failure. */
static plx_status open_asking(asking *job, const session *s, const json_t *request, json_t *view,
                              size_t n_rows, plx_error *err) {
    const plx_model_info *info = plx_model_describe(s->model);
    bool has_bounds;
    *job = (asking){.warnings = warnings_in(s, view)};
    TRY(open_predictor(&job->predictor, &has_bounds, s, request, collect_warnings(&job->warnings),
                       err));
    put(view, "has_bounds", json_boolean(has_bounds));
    job->width = info->n_answers + (has_bounds ? 2 * info->n_targets : 0);
    job->answers = calloc(n_rows, job->width * sizeof *job->answers);
    return job->answers ? PLX_OK : out_of_memory(err);
}

static plx_status close_asking(asking *job, plx_status status) {
    plx_predictor_destroy(job->predictor);
    free(job->answers);
    return status;
}

static json_t *describe_answers(const asking *job, size_t place) {
    json_t *list = json_array();
    for (size_t i = 0; i < job->width; i++)
        json_array_append_new(list, json_finite(job->answers[place * job->width + i]));
    return list;
}

static json_t *describe_names(const plx_data *data) {
    json_t *list = json_array();
    for (size_t i = 0; i < plx_data_column_count(data); i++)
        json_array_append_new(list, json_text(plx_data_column(data, i)->name));
    return list;
}

static plx_status add_prediction(const asking *job, const plx_data *data, size_t row, json_t *rows,
                                 plx_error *err) {
    TRY(plx_predictor_run_bound(job->predictor, row, 1, job->answers, err));
    json_array_append_new(rows,
                          json_pack("{sI so so}", "row", (json_int_t)row, "answers",
                                    describe_answers(job, 0), "cells", describe_row(data, row)));
    return PLX_OK;
}

/* A page of the new rows. */
plx_status view_predictions(session *s, call *c, const json_t *request, json_t *view) {
    size_t first, n_rows = s->fresh ? plx_data_row_count(s->fresh->data) : 0;
    if (!s->fresh || !read_index(json_object_get(request, "first"), n_rows, &first))
        return refuse(&c->err, "there are no such rows");
    const plx_data *data = s->fresh->data;
    json_t *rows = json_array();
    asking job;
    put(view, "rows", rows);
    put(view, "names", describe_names(data));
    plx_status status = open_asking(&job, s, request, view, 1, &c->err);
    if (status == PLX_OK) status = plx_predictor_bind(job.predictor, data, &c->err);
    for (size_t row = first; status == PLX_OK && row < first + PAGE && row < n_rows; row++)
        status = add_prediction(&job, data, row, rows, &c->err);
    return close_asking(&job, status);
}

/* The cell of a row that an input reads: by name, or by position where no name matches. */
static json_t *cell_for(const session *s, const plx_data *data, size_t row, size_t input) {
    const plx_model_column *column = plx_model_input(s->model, input);
    size_t at = data ? find_column(data, column->name) : SIZE_MAX;
    if (data && at == SIZE_MAX &&
        plx_data_column_count(data) == plx_model_describe(s->model)->n_inputs)
        at = input;
    if (at == SIZE_MAX) return json_null();
    const char *text = plx_data_text(data, row, at);
    return text && (column->labels || column->is_date) ? json_text(text)
                                                       : describe_cell(data, row, at);
}

/* A category goes in as text, and comes back as the label that it is read as. */
static json_t *take_cell(const session *s, size_t input, json_t *cell, double *number,
                         const char **text) {
    const plx_model_column *column = plx_model_input(s->model, input);
    *number = json_is_number(cell) ? json_number_value(cell) : NAN;
    if (column->labels) {
        json_t *word = json_is_number(cell) ? json_sprintf("%.17g", *number) : json_incref(cell);
        double place = plx_model_category(s->model, input, json_string_value(word));
        json_decref(cell);
        cell = word;
        if (place >= 0) {
            json_decref(word);
            cell = json_text(column->labels[(size_t)place]);
        }
    }
    *text = json_string_value(cell);
    return cell;
}

/* One row of the new rows, or else of the training table, with the request's "changes" by input. */
plx_status view_what_if(session *s, call *c, const json_t *request, json_t *view) {
    const table *source = s->fresh ? s->fresh : s->table;
    const plx_data *data = source ? source->data : NULL;
    size_t count = plx_model_describe(s->model)->n_inputs, row;
    if (!read_index(json_object_get(request, "row"), data ? plx_data_row_count(data) : 1, &row))
        return refuse(&c->err, "there is no such row");
    double *numbers = calloc(count + 1, sizeof *numbers);
    const char **texts = (const char **)calloc(count + 1, sizeof *texts);
    json_t *cells = json_array();
    asking job;
    put(view, "cells", cells);
    plx_status status = open_asking(&job, s, request, view, 1, &c->err);
    if (status == PLX_OK && (!numbers || !texts)) status = out_of_memory(&c->err);
    for (size_t i = 0; status == PLX_OK && i < count; i++) {
        char key[24];
        snprintf(key, sizeof key, "%zu", i);
        const json_t *changed = json_object_get(json_object_get(request, "changes"), key);
        json_t *cell = changed ? json_deep_copy(changed) : cell_for(s, data, row, i);
        json_array_append_new(cells, take_cell(s, i, cell, &numbers[i], &texts[i]));
    }
    /* The form stays when a cell is refused, so that the cell can be put right. */
    if (status == PLX_OK &&
        plx_predictor_run(job.predictor, numbers, texts, 1, job.answers, &c->err) == PLX_OK)
        put(view, "answers", describe_answers(&job, 0));
    else if (status == PLX_OK)
        put(view, "refusal", json_text(c->err.message));
    free(numbers);
    free((void *)texts);
    return close_asking(&job, status);
}

typedef struct ranked {
    size_t row;
    double distance;
} ranked;

static void rank(ranked farthest[N_UNUSUAL], ranked next) {
    for (size_t i = 0; i < N_UNUSUAL; i++) {
        if (!(next.distance > farthest[i].distance)) continue;
        ranked displaced = farthest[i];
        farthest[i] = next;
        next = displaced;
    }
}

/* The rows of the table that lie farthest from their unit; the distance is a map's last answer. */
plx_status view_unusual(session *s, call *c, const json_t *request, json_t *view) {
    TRY(need_data(s, &c->err));
    if (strcmp(plx_model_describe(s->model)->kind, "som") != 0)
        return refuse(&c->err, "only a map has unusual rows");
    const plx_data *data = s->table->data;
    size_t n_rows = plx_data_row_count(data);
    ranked farthest[N_UNUSUAL] = {0};
    json_t *rows = json_array();
    asking job;
    put(view, "rows", rows);
    put(view, "names", describe_names(data));
    plx_status status = open_asking(&job, s, request, view, BLOCK, &c->err);
    if (status == PLX_OK) status = plx_predictor_bind(job.predictor, data, &c->err);
    for (size_t first = 0; status == PLX_OK && first < n_rows; first += BLOCK) {
        size_t count = n_rows - first < BLOCK ? n_rows - first : BLOCK;
        status = plx_predictor_run_bound(job.predictor, first, count, job.answers, &c->err);
        for (size_t i = 0; i < count; i++)
            rank(farthest, (ranked){first + i, job.answers[(i + 1) * job.width - 1]});
    }
    for (size_t i = 0; status == PLX_OK && i < N_UNUSUAL && farthest[i].distance > 0; i++)
        status = add_prediction(&job, data, farthest[i].row, rows, &c->err);
    return close_asking(&job, status);
}
