/* Predictions, forecasts, scores and importances. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "glue.h"

enum { ROWS_BETWEEN_INTERRUPTS = 8192, FEW_ROWS = 1024 };

/* A copy of one sequence's forecast, since R may not be entered while the library runs. */
typedef struct outlook {
    struct outlook *earlier;
    char *name;
    size_t steps;
    bool has_seconds;
    char first_date[48];
    double cells[]; /* for each step: its time, the values, and any lower and upper bounds */
} outlook;

typedef struct question {
    const plx_model *model;
    const plx_data *data;
    SEXP handle, options;
    plx_predictor *predictor;
    plx_explainer *explainer;
    outlook *outlooks;
    size_t width; /* the cells of a step */
    bool is_out_of_memory;
    inbox messages;
    plx_error err;
} question;

static void clean_up(void *context) {
    question *q = context;
    plx_predictor_destroy(q->predictor);
    plx_explainer_destroy(q->explainer);
    while (q->outlooks) {
        outlook *last = q->outlooks;
        q->outlooks = last->earlier;
        free(last);
    }
}

static SEXP ask(SEXP (*answer)(void *), SEXP model, SEXP data, SEXP options) {
    question q = {.model = object_of(model, MODEL_HANDLE),
                  .data = object_of(data, DATA_HANDLE),
                  .handle = model,
                  .options = options};
    SEXP result = PROTECT(R_ExecWithCleanup(answer, &q, clean_up, &q));
    deliver(&q.messages);
    UNPROTECT(1);
    return result;
}

static void create_predictor(plx_predictor **out, question *q, int64_t threads, inbox *messages) {
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = threads,
                                     .listener = listener_of(messages),
                                     .interval = number_in(q->options, "level"),
                                     .since = text_in(q->options, "since")};
    check(plx_predictor_create(out, q->model, &options, &q->err), &q->err);
}

static void make_predictor(question *q) {
    create_predictor(&q->predictor, q, (int64_t)number_in(q->options, "threads"), &q->messages);
}

static kept_predictor *reuse_predictor(question *q) {
    kept_predictor *kept = predictor_of(q->handle);
    double level = number_in(q->options, "level");
    kept->messages.used = 0;
    if (kept->predictor && kept->level == level) return kept;
    plx_predictor_destroy(kept->predictor);
    kept->predictor = NULL;
    kept->level = level;
    create_predictor(&kept->predictor, q, 1, &kept->messages);
    return kept;
}

/* A column for each row of the data. */
static SEXP predict(void *context) {
    question *q = context;
    const plx_model_info *info = plx_model_describe(q->model);
    size_t n_rows = plx_data_row_count(q->data);
    size_t width = info->n_answers + (number_in(q->options, "level") ? 2 * info->n_targets : 0);
    SEXP answers = PROTECT(Rf_allocMatrix(REALSXP, (int)width, (int)n_rows));
    kept_predictor *kept = n_rows <= FEW_ROWS ? reuse_predictor(q) : NULL;
    if (!kept) make_predictor(q);
    plx_predictor *predictor = kept ? kept->predictor : q->predictor;
    check(plx_predictor_bind(predictor, q->data, &q->err), &q->err);
    for (size_t first = 0; first < n_rows; first += ROWS_BETWEEN_INTERRUPTS) {
        size_t left = n_rows - first;
        size_t count = left < ROWS_BETWEEN_INTERRUPTS ? left : ROWS_BETWEEN_INTERRUPTS;
        double *part = REAL(answers) + first * width;
        check(plx_predictor_run_bound(predictor, first, count, part, &q->err), &q->err);
        if (kept) q->messages = kept->messages; /* a warning's handler may predict again */
        R_CheckUserInterrupt();
    }
    UNPROTECT(1);
    return answers;
}

static void keep_forecast(void *context, const plx_forecast *found) {
    question *q = context;
    size_t n_targets = plx_model_describe(q->model)->n_targets;
    size_t n_cells = found->steps * q->width;
    size_t name_size = found->sequence ? strlen(found->sequence) + 1 : 0;
    outlook *kept = calloc(1, sizeof *kept + n_cells * sizeof(double) + name_size);
    q->is_out_of_memory |= !kept;
    if (!kept) return;
    kept->earlier = q->outlooks;
    kept->steps = found->steps;
    kept->has_seconds = found->has_seconds;
    if (found->dates) snprintf(kept->first_date, sizeof kept->first_date, "%s", *found->dates);
    if (name_size) kept->name = memcpy(kept->cells + n_cells, found->sequence, name_size);
    q->outlooks = kept;
    const double *parts[] = {found->values, found->lower, found->upper};
    for (size_t step = 0; step < found->steps; step++) {
        double *row = kept->cells + step * q->width;
        row[0] = found->times[found->n_past + step];
        for (size_t p = 0; p < 3 && parts[p]; p++)
            memcpy(row + 1 + p * n_targets, parts[p] + step * n_targets, n_targets * sizeof *row);
    }
}

/* Each sequence's name and steps, the cells of all steps, whether times are seconds, and each first
 * date. */
static SEXP forecast(void *context) {
    question *q = context;
    plx_forecast_options options = {.struct_size = sizeof options,
                                    .steps = (size_t)number_in(q->options, "steps"),
                                    .take = keep_forecast,
                                    .context = q};
    q->width =
        1 + plx_model_describe(q->model)->n_targets * (number_in(q->options, "level") ? 3 : 1);
    make_predictor(q);
    check(plx_predictor_forecast(q->predictor, q->data, &options, &q->err), &q->err);
    if (q->is_out_of_memory) Rf_error("out of memory");
    size_t count = 0, n_cells = 0;
    for (const outlook *one = q->outlooks; one; one = one->earlier) {
        count++;
        n_cells += one->steps * q->width;
    }
    SEXP result = PROTECT(Rf_allocVector(VECSXP, 5));
    SEXP names = add_vector(result, 0, STRSXP, count), dates = add_vector(result, 4, STRSXP, count);
    double *steps = REAL(add_vector(result, 1, REALSXP, count));
    double *cells = REAL(add_vector(result, 2, REALSXP, n_cells));
    SET_VECTOR_ELT(result, 3, Rf_ScalarLogical(count && q->outlooks->has_seconds));
    for (const outlook *one = q->outlooks; one; one = one->earlier) {
        SET_STRING_ELT(names, (R_xlen_t)--count, utf8(one->name));
        SET_STRING_ELT(dates, (R_xlen_t)count, Rf_mkChar(one->first_date));
        steps[count] = (double)one->steps;
        n_cells -= one->steps * q->width;
        memcpy(cells + n_cells, one->cells, one->steps * q->width * sizeof *cells);
    }
    UNPROTECT(1);
    return result;
}

/* Each score's name, subject and value. */
static SEXP evaluate(void *context) {
    question *q = context;
    const plx_scores *scores;
    make_predictor(q);
    check(plx_predictor_evaluate(q->predictor, q->data, &scores, &q->err), &q->err);
    SEXP result = PROTECT(Rf_allocVector(VECSXP, 3));
    SEXP names = add_vector(result, 0, STRSXP, scores->n_metrics);
    SEXP subjects = add_vector(result, 1, STRSXP, scores->n_metrics);
    double *values = REAL(add_vector(result, 2, REALSXP, scores->n_metrics));
    for (size_t i = 0; i < scores->n_metrics; i++) {
        SET_STRING_ELT(names, (R_xlen_t)i, utf8(scores->metrics[i].name));
        SET_STRING_ELT(subjects, (R_xlen_t)i, utf8(scores->metrics[i].subject));
        values[i] = scores->metrics[i].value;
    }
    UNPROTECT(1);
    return result;
}

/* In the order of the model's inputs. */
static SEXP importances(void *context) {
    question *q = context;
    size_t count = plx_model_describe(q->model)->n_inputs;
    plx_importance *found = (plx_importance *)R_alloc(count, sizeof *found);
    plx_explainer_options options = {.struct_size = sizeof options,
                                     .threads = (int64_t)number_in(q->options, "threads"),
                                     .listener = listener_of(&q->messages)};
    check(plx_explainer_create(&q->explainer, q->model, q->data, &options, &q->err), &q->err);
    check(plx_explainer_importances(q->explainer, found, &q->err), &q->err);
    SEXP result = Rf_allocVector(REALSXP, (R_xlen_t)count);
    for (size_t i = 0; i < count; i++) REAL(result)[found[i].input] = found[i].importance;
    return result;
}

SEXP r_predict(SEXP model, SEXP data, SEXP options) { return ask(predict, model, data, options); }
SEXP r_forecast(SEXP model, SEXP data, SEXP options) { return ask(forecast, model, data, options); }
SEXP r_evaluate(SEXP model, SEXP data, SEXP options) { return ask(evaluate, model, data, options); }
SEXP r_importances(SEXP model, SEXP data, SEXP options) {
    return ask(importances, model, data, options);
}
