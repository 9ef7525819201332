/* How good the model is: on the rows that it held out, on those it learned, and on a test file. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { MAX_ASSESSED = 50000, MAX_LABELS = 100, MAX_PAIRS = 2000 };

static const char *const names[N_EVALUATED] = {
    "held_out", "training", "test", "held_out_constant", "training_constant", "test_constant"};

void forget_evaluation(session *s) {
    for (size_t i = 0; i < N_EVALUATED; i++) plx_assessment_destroy(s->evaluated.on[i]);
    json_decref(s->evaluated.warnings);
    json_decref(s->evaluated.importances);
    s->evaluated = (evaluation){0};
}

static json_t *describe_metrics(const plx_scores *scores) {
    json_t *metrics = json_object();
    for (const plx_metric *m = scores->metrics; m < scores->metrics + scores->n_metrics; m++)
        if (!m->subject) put(metrics, m->name, json_finite(m->value));
    return metrics;
}

/* A list, since an object would not keep the order of names that are numbers. */
static json_t *describe_subjects(const plx_scores *scores) {
    json_t *subjects = json_array(), *own = NULL;
    for (const plx_metric *m = scores->metrics; m < scores->metrics + scores->n_metrics; m++) {
        if (!m->subject) continue;
        if (!own || m->subject != m[-1].subject) {
            if (json_array_size(subjects) == MAX_LABELS) break;
            own = json_object();
            json_array_append_new(
                subjects, json_pack("{so so}", "name", json_text(m->subject), "metrics", own));
        }
        put(own, m->name, json_finite(m->value));
    }
    return subjects;
}

static json_t *describe_errors(plx_forecast_errors errors) {
    return json_pack("{so so so so}", "mae", json_finite(errors.mae), "rmse",
                     json_finite(errors.rmse), "smape", json_finite(errors.smape), "mase",
                     json_finite(errors.mase));
}

json_t *describe_backtest(const plx_model *model) {
    plx_backtest_scores scores;
    if (!plx_model_backtest(model, &scores)) return json_null();
    return json_pack("{sI sb so so}", "origins", (json_int_t)scores.n_origins, "is_held_out",
                     scores.is_held_out, "model", describe_errors(scores.model), "naive",
                     describe_errors(scores.seasonal_naive));
}

static plx_status add_scores(call *c, json_t *to, const plx_scores *scores) {
    size_t n = scores->confusion && scores->n_labels <= MAX_LABELS ? scores->n_labels : 0;
    put(to, "metrics", describe_metrics(scores));
    put(to, "subjects", describe_subjects(scores));
    put(to, "rows", json_integer((json_int_t)scores->n_rows));
    float *confusion = add_floats(c, to, "confusion", n * n);
    if (!confusion) return out_of_memory(&c->err);
    for (size_t i = 0; i < n * n; i++) confusion[i] = (float)scores->confusion[i];
    return PLX_OK;
}

/* For kinds that are not scored row by row. The scores last as long as the predictor. */
static plx_status evaluate(plx_predictor **predictor, const plx_scores **scores,
                           const plx_model *model, const plx_data *data, plx_error *err) {
    TRY(plx_predictor_create(predictor, model, NULL, err));
    return plx_predictor_evaluate(*predictor, data, scores, err);
}

plx_status score_table(json_t **out, const plx_model *model, const plx_data *data,
                       plx_assessed_rows rows, plx_error *err) {
    plx_assessment_options options = {sizeof options, rows,
                                      .max_rows = rows == PLX_ASSESS_ALL ? 0 : MAX_ASSESSED};
    plx_assessment *assessment;
    plx_predictor *predictor = NULL;
    const plx_assessment_info *info;
    const plx_scores *scores = NULL;
    plx_status status = plx_assessment_create(&assessment, model, data, &options, err);
    if (status == PLX_OK) status = plx_assessment_score(assessment, &info, err);
    if (status == PLX_OK) scores = info->scores;
    if (status == PLX_ERR_UNSUPPORTED && rows == PLX_ASSESS_ALL)
        status = evaluate(&predictor, &scores, model, data, err);
    *out = status == PLX_OK ? describe_metrics(scores) : NULL;
    plx_assessment_destroy(assessment);
    plx_predictor_destroy(predictor);
    return status;
}

static const table *table_of(const session *s, evaluated_rows rows) {
    return rows == ON_TEST || rows == CONSTANT_ON_TEST ? s->test : s->table;
}

static plx_status assess(session *s, evaluated_rows which, const plx_assessment_info **info,
                         plx_error *err) {
    evaluated_rows rows = which % CONSTANT_ON_HELD_OUT;
    bool knows_split = s->table && number_in(s->setup, "learned_from", 0) == s->table->id;
    if (!table_of(s, which) || (rows == ON_HELD_OUT && !knows_split) ||
        (which != rows && !s->table))
        return explain(err, "there are no such rows"), PLX_ERR_UNSUPPORTED;
    if (!s->evaluated.warnings) s->evaluated.warnings = json_array();
    collector warnings = {s, s->evaluated.warnings};
    plx_assessment_options options = {.struct_size = sizeof options,
                                      .rows = rows == ON_HELD_OUT ? PLX_ASSESS_HELD_OUT
                                              : rows == ON_TRAINING && knows_split
                                                  ? PLX_ASSESS_LEARNED
                                                  : PLX_ASSESS_ALL,
                                      .max_rows = rows == ON_TEST ? 0 : MAX_ASSESSED,
                                      .constant_of = which != rows ? s->table->data : NULL,
                                      .threads = s->run.began ? 1 : PLX_ALL_CORES,
                                      .listener = collect_warnings(&warnings)};
    if (!s->evaluated.on[which])
        TRY(plx_assessment_create(&s->evaluated.on[which], s->model, table_of(s, which)->data,
                                  &options, err));
    return plx_assessment_score(s->evaluated.on[which], info, err);
}

/* Two numbers for each point: the false positive rate and the recall. Three for each bin. */
static plx_status add_curves(call *c, json_t *to, const plx_curves *curves) {
    float *values = add_floats(c, to, "roc", 2 * curves->n_points);
    for (size_t i = 0; values && i < curves->n_points; i++) {
        values[2 * i] = (float)curves->points[i].false_positive_rate;
        values[2 * i + 1] = (float)curves->points[i].recall;
    }
    if (!values || !(values = add_floats(c, to, "calibration", 3 * curves->n_calibration)))
        return out_of_memory(&c->err);
    for (size_t i = 0; i < curves->n_calibration; i++) {
        values[3 * i] = (float)curves->calibration[i].predicted;
        values[3 * i + 1] = (float)curves->calibration[i].observed;
        values[3 * i + 2] = (float)curves->calibration[i].weight;
    }
    return PLX_OK;
}

/* The actual and the predicted value of one target, in evenly spaced rows. */
static json_t *describe_pairs(const plx_model_info *model, const plx_assessment_info *info,
                              size_t target) {
    json_t *pairs = json_array();
    size_t count = info->n_rows < MAX_PAIRS ? info->n_rows : MAX_PAIRS;
    for (size_t i = 0; i < count; i++) {
        size_t row = i * info->n_rows / count;
        double actual = info->targets[row * model->n_targets + target];
        double predicted = info->answers[row * model->n_answers + target];
        if (isfinite(actual + predicted))
            json_array_append_new(pairs, json_pack("[ff]", actual, predicted));
    }
    return pairs;
}

/* `subject` is a label of a classifier, or else a target. */
static plx_status add_details(session *s, call *c, json_t *to, const plx_assessment_info *info,
                              const json_t *subject) {
    const plx_model_info *model = plx_model_describe(s->model);
    bool classifies = model->task == PLX_TASK_CLASSIFICATION;
    size_t place;
    if (!read_index(subject, classifies ? info->scores->n_labels : model->n_targets, &place))
        return PLX_OK;
    if (!classifies && !plx_model_target(s->model, place)->labels)
        put(to, "pairs", describe_pairs(model, info, place));
    return info->scores->curves ? add_curves(c, to, &info->scores->curves[place]) : PLX_OK;
}

/* PLX_ERR_UNSUPPORTED means that there are no such scores. */
static plx_status put_evaluation(session *s, call *c, evaluated_rows which, const json_t *subject,
                                 json_t *to) {
    const plx_assessment_info *info;
    plx_status status = assess(s, which, &info, &c->err);
    if (status == PLX_OK) {
        put(to, "eligible", json_integer((json_int_t)info->n_eligible));
        TRY(add_scores(c, to, info->scores));
        return add_details(s, c, to, info, subject);
    }
    if (status != PLX_ERR_UNSUPPORTED || (which != ON_TRAINING && which != ON_TEST) ||
        !table_of(s, which))
        return status;
    plx_predictor *predictor = NULL;
    const plx_scores *scores;
    status = evaluate(&predictor, &scores, s->model, table_of(s, which)->data, &c->err);
    if (status == PLX_OK) status = add_scores(c, to, scores);
    plx_predictor_destroy(predictor);
    return status;
}

/* On the rows that "on" names; by default the test file, or else those held out, or else all. */
plx_status view_scores(session *s, call *c, const json_t *request, json_t *view) {
    static const evaluated_rows order[] = {ON_TEST, ON_HELD_OUT, ON_TRAINING};
    const char *wanted = text_in(request, "on");
    if (!s->test) TRY(need_data(s, &c->err));
    plx_status status = refuse(&c->err, "there are no such rows");
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        if (wanted && strcmp(wanted, names[order[i]]) != 0) continue;
        put(view, "on", json_string(names[order[i]]));
        if ((status = put_evaluation(s, c, order[i], NULL, view)) != PLX_ERR_UNSUPPORTED) break;
    }
    return status;
}

/* All the scores that there are. Rows that cannot be scored say why, and spoil no others. */
plx_status view_evaluation(session *s, call *c, const json_t *request, json_t *view) {
    for (evaluated_rows which = 0; which < N_EVALUATED; which++) {
        bool is_constant = which >= CONSTANT_ON_HELD_OUT;
        const json_t *scored = json_object_get(view, names[which % CONSTANT_ON_HELD_OUT]);
        if (is_constant && !json_object_get(scored, "eligible")) continue;
        json_t *own = json_object();
        plx_status status = put_evaluation(
            s, c, which, is_constant ? NULL : json_object_get(request, "subject"), own);
        if (status == PLX_OK) json_object_set(view, names[which], own);
        json_decref(own);
        if (status != PLX_OK && status != PLX_ERR_UNSUPPORTED && !is_constant) {
            collector warnings = {s, s->evaluated.warnings};
            collect_warnings(&warnings).hear(&warnings, PLX_WARNING, c->err.message);
        }
    }
    const double *weights = plx_model_describe(s->model)->decision_weights;
    if (weights && plx_model_target(s->model, 0)->n_labels == 2)
        put(view, "decision_weights", json_pack("[ff]", weights[0], weights[1]));
    put(view, "warnings",
        s->evaluated.warnings ? json_deep_copy(s->evaluated.warnings) : json_array());
    return PLX_OK;
}

plx_status op_threshold(session *s, call *c) {
    const char *label = text_in(c->request, "label");
    double probability = number_in(c->request, "probability", NAN);
    TRY(need_model(s, &c->err));
    TRY(plx_model_set_threshold(s->model, label, probability, &c->err));
    put(s->setup, "threshold",
        json_pack("{so sf}", "label", json_text(label), "probability", probability));
    plx_model_destroy(s->small);
    s->small = NULL;
    return PLX_OK;
}
