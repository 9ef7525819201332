/* Predictions, scores and importances. */
#include "glue.h"

enum { ROWS_BETWEEN_INTERRUPTS = 8192 };

typedef struct question {
    const plx_model *model;
    const plx_data *data;
    SEXP options;
    plx_predictor *predictor;
    plx_explainer *explainer;
    inbox messages;
    plx_error err;
} question;

static void clean_up(void *context) {
    question *q = context;
    plx_predictor_destroy(q->predictor);
    plx_explainer_destroy(q->explainer);
}

static SEXP ask(SEXP (*answer)(void *), SEXP model, SEXP data, SEXP options) {
    question q = {.model = object_of(model, MODEL_HANDLE),
                  .data = object_of(data, DATA_HANDLE),
                  .options = options};
    SEXP result = PROTECT(R_ExecWithCleanup(answer, &q, clean_up, &q));
    deliver(&q.messages);
    UNPROTECT(1);
    return result;
}

static void make_predictor(question *q) {
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = (int64_t)number_in(q->options, "threads"),
                                     .listener = listener_of(&q->messages),
                                     .interval = number_in(q->options, "level")};
    check(plx_predictor_create(&q->predictor, q->model, &options, &q->err), &q->err);
}

/* A column for each row of the data. */
static SEXP predict(void *context) {
    question *q = context;
    const plx_model_info *info = plx_model_describe(q->model);
    size_t n_rows = plx_data_row_count(q->data);
    size_t width = info->n_answers + (number_in(q->options, "level") ? 2 * info->n_targets : 0);
    make_predictor(q);
    check(plx_predictor_bind(q->predictor, q->data, &q->err), &q->err);
    SEXP answers = PROTECT(Rf_allocMatrix(REALSXP, (int)width, (int)n_rows));
    for (size_t first = 0; first < n_rows; first += ROWS_BETWEEN_INTERRUPTS) {
        size_t left = n_rows - first;
        size_t count = left < ROWS_BETWEEN_INTERRUPTS ? left : ROWS_BETWEEN_INTERRUPTS;
        double *part = REAL(answers) + first * width;
        check(plx_predictor_run_bound(q->predictor, first, count, part, &q->err), &q->err);
        R_CheckUserInterrupt();
    }
    UNPROTECT(1);
    return answers;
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
SEXP r_evaluate(SEXP model, SEXP data, SEXP options) { return ask(evaluate, model, data, options); }
SEXP r_importances(SEXP model, SEXP data, SEXP options) {
    return ask(importances, model, data, options);
}
