/* Scoring a model's answers against a table's targets. */
#include <float.h>
#include <math.h>

#include "core/error.h"
#include "models/predictor.h"

enum { MOST_CONFUSED = 1000, MOST_METRICS_EACH = 4 };

typedef struct label_tally {
    double actual, predicted, right;
} label_tally;

typedef struct target_tally {
    double squared, absolute, largest; /* of the errors */
    double mean, spread;               /* of the targets, by Welford's method */
} target_tally;

typedef struct plx_tally {
    const plx_model *model;
    const plx_binding *binding;
    double count, log_loss;
    size_t n_unseen_labels;
    double n_one_hot, n_won; /* rows whose targets are one 1 among 0s; and of those, with the
                                largest answer there */
    label_tally *labels;
    uint64_t *confusion;
    target_tally *targets;
    plx_metric *metrics;
    size_t n_metrics;
} tally;

static void add_metric(tally *sums, const char *name, const char *subject, double value) {
    sums->metrics[sums->n_metrics++] = (plx_metric){name, subject, value};
}

static double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }

static void count_class(tally *sums, size_t row, const double *answers) {
    size_t actual = sums->binding->classes[row], predicted = (size_t)answers[0];
    double chance = answers[1 + actual];
    sums->labels[actual].actual++;
    sums->labels[predicted].predicted++;
    sums->labels[actual].right += actual == predicted;
    sums->log_loss -= log(chance < FLT_MIN ? FLT_MIN : chance);
    if (sums->confusion) sums->confusion[actual * sums->model->targets->n_labels + predicted]++;
}

static void score_classes(tally *sums) {
    const plx_model_column *target = sums->model->targets;
    double right = 0, recalls = 0, n_present = 0;
    for (size_t c = 0; c < target->n_labels; c++) {
        label_tally label = sums->labels[c];
        right += label.right;
        if (label.actual > 0) recalls += label.right / label.actual, n_present++;
    }
    double n_rows = sums->count + (double)sums->n_unseen_labels;
    add_metric(sums, "accuracy", NULL, ratio(right, n_rows));
    add_metric(sums, "balanced_accuracy", NULL, ratio(recalls, n_present));
    add_metric(sums, "log_loss", NULL, ratio(sums->log_loss, sums->count));
    for (size_t c = 0; c < target->n_labels; c++) {
        label_tally label = sums->labels[c];
        add_metric(sums, "precision", target->labels[c], ratio(label.right, label.predicted));
        add_metric(sums, "recall", target->labels[c], ratio(label.right, label.actual));
        add_metric(sums, "f1", target->labels[c],
                   ratio(2 * label.right, label.predicted + label.actual));
    }
}

static void count_winner(tally *sums, size_t row, const double *answers) {
    size_t n_ones = 0, one = 0, largest = 0;
    for (size_t t = 0; t < sums->model->info.n_targets; t++) {
        double actual = plx_table_cell(sums->binding->data, row, sums->binding->targets[t].column);
        if (actual != 0 && actual != 1) return;
        if (actual == 1) n_ones++, one = t;
        if (answers[t] > answers[largest]) largest = t;
    }
    sums->n_one_hot += n_ones == 1;
    sums->n_won += n_ones == 1 && largest == one && !isnan(answers[one]);
}

static void count_errors(tally *sums, size_t row, const double *answers) {
    count_winner(sums, row, answers);
    for (size_t t = 0; t < sums->model->info.n_targets; t++) {
        target_tally *target = &sums->targets[t];
        double actual = plx_table_cell(sums->binding->data, row, sums->binding->targets[t].column);
        double error = fabs(answers[t] - actual), step = actual - target->mean;
        target->squared += error * error;
        target->absolute += error;
        if (error > target->largest || isnan(error)) target->largest = error;
        target->mean += step / sums->count;
        target->spread += step * (actual - target->mean);
    }
}

static void add_errors(tally *sums, const char *subject, target_tally errors, double count,
                       double r2) {
    add_metric(sums, "rmse", subject, sqrt(ratio(errors.squared, count)));
    add_metric(sums, "mae", subject, ratio(errors.absolute, count));
    add_metric(sums, "max_error", subject, errors.largest);
    add_metric(sums, "r2", subject, r2);
}

static double r2_of(target_tally target) { return 1 - ratio(target.squared, target.spread); }

/* Over several targets the errors are pooled, and r2 is the mean of theirs. */
static void score_errors(tally *sums) {
    size_t n_targets = sums->model->info.n_targets;
    target_tally all = {0};
    double r2 = 0;
    for (size_t t = 0; t < n_targets; t++) {
        target_tally target = sums->targets[t];
        all.squared += target.squared;
        all.absolute += target.absolute;
        if (target.largest > all.largest || isnan(target.largest)) all.largest = target.largest;
        r2 += r2_of(target) / (double)n_targets;
    }
    add_errors(sums, NULL, all, sums->count * (double)n_targets, r2);
    if (n_targets > 1 && sums->n_one_hot == sums->count)
        add_metric(sums, "accuracy", NULL, ratio(sums->n_won, sums->count));
    for (size_t t = 0; n_targets > 1 && t < n_targets; t++)
        add_errors(sums, sums->model->targets[t].name, sums->targets[t], sums->count,
                   r2_of(sums->targets[t]));
}

bool plx_scores_by_row(const plx_model *model) {
    return !model->kind->score && !plx_has_memory(model);
}

plx_status plx_tally_begin(plx_tally **out, plx_predictor *predictor, plx_error *err) {
    const plx_model *model = predictor->model;
    plx_arena *arena = &predictor->scores_owned;
    size_t n_labels = model->targets->n_labels, n_targets = model->info.n_targets;
    tally sums = {.model = model,
                  .labels = plx_arena_alloc(arena, n_labels, sizeof(label_tally)),
                  .targets = plx_arena_alloc(arena, n_targets, sizeof(target_tally)),
                  .metrics = plx_arena_alloc(arena, (2 + n_labels + n_targets) * MOST_METRICS_EACH,
                                             sizeof(plx_metric))};
    if (n_labels && n_labels <= MOST_CONFUSED)
        sums.confusion = plx_arena_alloc(arena, n_labels * n_labels, sizeof(uint64_t));
    *out = plx_arena_alloc(arena, 1, sizeof sums);
    if (!*out || arena->failed) return plx_fail_memory(err);
    **out = sums;
    return PLX_OK;
}

plx_status plx_tally_add(plx_tally *sums, plx_predictor *predictor, const plx_binding *binding,
                         plx_error *err) {
    const plx_model *model = predictor->model;
    sums->binding = binding;
    sums->n_unseen_labels += binding->n_unseen_labels;
    for (size_t done = 0; done < binding->n_rows; done += predictor->block) {
        size_t count = plx_min(predictor->block, binding->n_rows - done);
        const uint32_t *rows = binding->rows + done;
        PLX_TRY(plx_predict_block(predictor, binding, rows, 0, count, predictor->answers, err));
        for (size_t i = 0; i < count; i++) {
            sums->count++;
            (model->targets->n_labels ? count_class : count_errors)(
                sums, rows[i], predictor->answers + i * model->info.n_answers);
        }
    }
    return PLX_OK;
}

bool plx_tally_end(plx_tally *sums, plx_predictor *predictor) {
    size_t n_labels = sums->model->targets->n_labels;
    (n_labels ? score_classes : score_errors)(sums);
    predictor->scores = (plx_scores){.n_rows = (size_t)sums->count + sums->n_unseen_labels,
                                     .metrics = sums->metrics,
                                     .n_metrics = sums->n_metrics,
                                     .confusion = sums->confusion,
                                     .n_labels = n_labels};
    return sums->count > 0;
}

plx_status plx_score_binding(plx_predictor *predictor, const plx_binding *binding, plx_error *err) {
    tally *sums;
    PLX_TRY(plx_tally_begin(&sums, predictor, err));
    PLX_TRY(plx_tally_add(sums, predictor, binding, err));
    plx_tally_end(sums, predictor);
    return PLX_OK;
}

plx_status plx_score_targets(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_binding *binding;
    plx_status status = plx_binding_create_for(&binding, predictor->model->pipeline, data,
                                               PLX_BIND_SCORED, &predictor->findings, err);
    plx_findings_tell(&predictor->findings, &predictor->listener);
    if (status == PLX_OK) status = plx_score_binding(predictor, binding, err);
    plx_binding_destroy(binding);
    return status;
}

plx_status plx_predictor_evaluate(plx_predictor *predictor, const plx_data *data,
                                  const plx_scores **scores, plx_error *err) {
    const plx_kind *kind = predictor->model->kind;
    *scores = NULL;
    plx_arena_free(&predictor->scores_owned);
    PLX_TRY((kind->score ? kind->score : plx_score_targets)(predictor, data, err));
    *scores = &predictor->scores;
    return PLX_OK;
}
