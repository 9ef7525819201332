/* Scoring a model's answers against a table's targets. */
#include <float.h>
#include <math.h>

#include "core/error.h"
#include "data/encoding.h"
#include "models/predictor.h"
#include "models/ranking.h"

enum { MAX_CONFUSED = 1000, MAX_METRICS_EACH = 7 };

typedef struct label_sums {
    double actual, predicted, right;
    plx_areas areas;
} label_sums;

typedef struct target_sums {
    double squared, absolute, largest; /* of the errors */
    double mean, spread;               /* of the targets, by Welford's method */
    double count;                      /* of the rows that have it */
    double right, log_loss;            /* for one of classes among several */
} target_sums;

typedef struct plx_score_sums {
    const plx_model *model;
    const plx_binding *binding;
    size_t n_rows, n_unseen_labels;
    double weight;        /* of the row at hand */
    double count, unseen; /* these and all other sums are weighted */
    double log_loss, brier;
    plx_ranking *ranking;        /* of a classifier, or while targets are all 0 or 1; else NULL */
    double n_wrong, n_all_right; /* of a multi-label model: cells, and rows */
    double n_one_hot, n_won;     /* rows whose targets are one 1 among 0s; and of those, with the
                                    largest answer there */
    double n_bounded, n_covered; /* targets that have an interval, and that lie in it */
    label_sums *labels;
    uint64_t *confusion;
    target_sums *targets;
    plx_metric *metrics;
    size_t n_metrics;
} score_sums;

static void add_metric(score_sums *sums, const char *name, const char *subject, double value) {
    sums->metrics[sums->n_metrics++] = (plx_metric){name, subject, value};
}

static double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }

static void count_log_loss(score_sums *sums, double chance) {
    sums->log_loss -= sums->weight * log(chance < FLT_MIN ? FLT_MIN : chance);
}

static void count_probability(score_sums *sums, size_t label, double chance, bool is_positive) {
    sums->brier += sums->weight * (chance - is_positive) * (chance - is_positive);
    plx_ranking_add(sums->ranking, label, chance, is_positive, sums->weight);
}

static double f1_of(label_sums label) {
    return ratio(2 * label.right, label.predicted + label.actual);
}

static void add_areas(score_sums *sums, const char *subject, plx_areas areas) {
    add_metric(sums, "auc", subject, areas.auc);
    add_metric(sums, "average_precision", subject, areas.average_precision);
}

/* Gives the mean over the labels that have rows both for and against them. */
static plx_areas rank_labels(score_sums *sums, size_t count) {
    plx_areas sum = {0};
    double n_ranked = 0;
    for (size_t c = 0; c < count; c++) {
        plx_areas areas = sums->labels[c].areas = plx_ranking_finish(sums->ranking, c);
        if (isnan(areas.auc)) continue;
        sum.auc += areas.auc;
        sum.average_precision += areas.average_precision;
        n_ranked++;
    }
    return (plx_areas){ratio(sum.auc, n_ranked), ratio(sum.average_precision, n_ranked)};
}

static void count_class(score_sums *sums, size_t row, const double *answers) {
    size_t actual = sums->binding->classes[row], predicted = (size_t)answers[0];
    sums->labels[actual].actual += sums->weight;
    sums->labels[predicted].predicted += sums->weight;
    if (actual == predicted) sums->labels[actual].right += sums->weight;
    count_log_loss(sums, answers[1 + actual]);
    for (size_t c = 0; c < sums->model->targets->n_labels; c++)
        count_probability(sums, c, answers[1 + c], c == actual);
    if (sums->confusion) sums->confusion[actual * sums->model->targets->n_labels + predicted]++;
}

static void score_classes(score_sums *sums) {
    const plx_model_column *target = sums->model->targets;
    double right = 0, recalls = 0, n_present = 0;
    for (size_t c = 0; c < target->n_labels; c++) {
        label_sums label = sums->labels[c];
        right += label.right;
        if (label.actual > 0) recalls += label.right / label.actual, n_present++;
    }
    double n_rows = sums->count + sums->unseen;
    add_metric(sums, "accuracy", NULL, ratio(right, n_rows));
    add_metric(sums, "balanced_accuracy", NULL, ratio(recalls, n_present));
    add_metric(sums, "log_loss", NULL, ratio(sums->log_loss, sums->count));
    bool is_binary = target->n_labels == 2;
    plx_areas mean = rank_labels(sums, target->n_labels);
    add_areas(sums, NULL, is_binary ? sums->labels[1].areas : mean);
    add_metric(sums, "brier", NULL, ratio(sums->brier, sums->count) / (is_binary ? 2 : 1));
    for (size_t c = 0; c < target->n_labels; c++) {
        label_sums label = sums->labels[c];
        add_metric(sums, "precision", target->labels[c], ratio(label.right, label.predicted));
        add_metric(sums, "recall", target->labels[c], ratio(label.right, label.actual));
        add_metric(sums, "f1", target->labels[c], f1_of(label));
        add_areas(sums, target->labels[c], label.areas);
    }
}

/* Each target is a label, which is predicted above a probability of a half. */
static void count_labels(score_sums *sums, size_t row, const double *answers) {
    size_t n_wrong = 0;
    for (size_t t = 0; t < sums->model->info.n_targets; t++) {
        double actual = plx_table_cell(sums->binding->data, row, sums->binding->targets[t].column);
        if (isnan(actual)) continue;
        if ((actual != 0 && actual != 1) || !(answers[t] >= 0 && answers[t] <= 1)) {
            sums->ranking = NULL;
            return;
        }
        bool is_positive = actual == 1, is_predicted = answers[t] > 0.5;
        sums->labels[t].actual += sums->weight * is_positive;
        sums->labels[t].predicted += sums->weight * is_predicted;
        sums->labels[t].right += sums->weight * (is_positive && is_predicted);
        n_wrong += is_positive != is_predicted;
        count_log_loss(sums, is_positive ? answers[t] : 1 - answers[t]);
        count_probability(sums, t, answers[t], is_positive);
    }
    sums->n_wrong += sums->weight * (double)n_wrong;
    if (!n_wrong) sums->n_all_right += sums->weight;
}

static void score_labels(score_sums *sums) {
    size_t n_targets = sums->model->info.n_targets;
    double n_cells = 0, f1 = 0, n_defined = 0;
    for (size_t t = 0; t < n_targets; t++) {
        n_cells += sums->targets[t].count;
        if (isnan(f1_of(sums->labels[t]))) continue;
        f1 += f1_of(sums->labels[t]);
        n_defined++;
    }
    add_metric(sums, "subset_accuracy", NULL, ratio(sums->n_all_right, sums->count));
    add_metric(sums, "hamming_loss", NULL, ratio(sums->n_wrong, n_cells));
    add_metric(sums, "f1", NULL, ratio(f1, n_defined));
    add_metric(sums, "log_loss", NULL, ratio(sums->log_loss, n_cells));
    add_areas(sums, NULL, rank_labels(sums, n_targets));
    add_metric(sums, "brier", NULL, ratio(sums->brier, n_cells));
}

static void count_winner(score_sums *sums, size_t row, const double *answers) {
    size_t n_ones = 0, one = 0, largest = 0;
    for (size_t t = 0; t < sums->model->info.n_targets; t++) {
        double actual = plx_table_cell(sums->binding->data, row, sums->binding->targets[t].column);
        if (actual != 0 && actual != 1) return;
        if (actual == 1) n_ones++, one = t;
        if (answers[t] > answers[largest]) largest = t;
    }
    sums->n_one_hot += sums->weight * (n_ones == 1);
    sums->n_won += sums->weight * (n_ones == 1 && largest == one && !isnan(answers[one]));
}

/* A label that the model lacks counts as wrong. */
static void count_mixed_class(score_sums *sums, size_t row, size_t t, const double *answers) {
    const plx_pipeline *pipeline = sums->model->pipeline;
    const double *chances = answers + plx_class_targets(pipeline) + pipeline->targets[t].first;
    double actual = plx_target_value(sums->binding, row, t);
    if (isnan(actual)) return;
    double chance = actual < 0 ? 0 : chances[(size_t)actual];
    sums->targets[t].count += sums->weight;
    sums->targets[t].right += sums->weight * (answers[t] == actual);
    sums->targets[t].log_loss -= sums->weight * log(chance < FLT_MIN ? FLT_MIN : chance);
}

static void count_errors(score_sums *sums, size_t row, const double *answers) {
    size_t n_classed = plx_class_targets(sums->model->pipeline);
    if (sums->weight == 0) return;
    for (size_t t = 0; t < n_classed; t++) count_mixed_class(sums, row, t, answers);
    if (!n_classed) count_winner(sums, row, answers);
    if (sums->ranking) count_labels(sums, row, answers);
    for (size_t t = n_classed; t < sums->model->info.n_targets; t++) {
        target_sums *target = &sums->targets[t];
        double actual = plx_table_cell(sums->binding->data, row, sums->binding->targets[t].column);
        double error = fabs(answers[t] - actual), step = actual - target->mean;
        if (isnan(actual)) continue;
        target->count += sums->weight;
        target->squared += sums->weight * error * error;
        target->absolute += sums->weight * error;
        if (error > target->largest || isnan(error)) target->largest = error;
        target->mean += sums->weight * step / target->count;
        target->spread += sums->weight * step * (actual - target->mean);
    }
}

static void add_errors(score_sums *sums, const char *subject, target_sums errors, double r2) {
    add_metric(sums, "rmse", subject, sqrt(ratio(errors.squared, errors.count)));
    add_metric(sums, "mae", subject, ratio(errors.absolute, errors.count));
    add_metric(sums, "max_error", subject, errors.count > 0 ? errors.largest : NAN);
    add_metric(sums, "r2", subject, r2);
}

static double r2_of(target_sums target) { return 1 - ratio(target.squared, target.spread); }

/* Over several targets the errors are pooled, and r2 is the mean of theirs. */
static void score_errors(score_sums *sums) {
    size_t n_targets = sums->model->info.n_targets;
    target_sums all = {0};
    double r2 = 0;
    for (size_t t = 0; t < n_targets; t++) {
        target_sums target = sums->targets[t];
        all.count += target.count;
        all.squared += target.squared;
        all.absolute += target.absolute;
        if (target.largest > all.largest || isnan(target.largest)) all.largest = target.largest;
        r2 += r2_of(target) / (double)n_targets;
    }
    add_errors(sums, NULL, all, r2);
    if (n_targets > 1 && sums->n_one_hot == sums->count)
        add_metric(sums, "accuracy", NULL, ratio(sums->n_won, sums->count));
    if (sums->n_bounded > 0) add_metric(sums, "coverage", NULL, sums->n_covered / sums->n_bounded);
    if (sums->ranking) score_labels(sums);
    for (size_t t = 0; n_targets > 1 && t < n_targets; t++) {
        const char *name = sums->model->targets[t].name;
        add_errors(sums, name, sums->targets[t], r2_of(sums->targets[t]));
        if (!sums->ranking) continue;
        add_metric(sums, "f1", name, f1_of(sums->labels[t]));
        add_areas(sums, name, sums->labels[t].areas);
    }
}

/* "loss" is the mean of the classes' log losses and the numbers' 1 - r2. */
static void score_mixed(score_sums *sums) {
    size_t n_targets = sums->model->info.n_targets;
    add_metric(sums, "loss", NULL, 0);
    for (size_t t = 0; t < n_targets; t++) {
        const plx_model_column *column = &sums->model->targets[t];
        target_sums target = sums->targets[t];
        double loss = column->labels ? ratio(target.log_loss, target.count) : 1 - r2_of(target);
        sums->metrics->value += loss / (double)n_targets;
        if (column->labels) {
            add_metric(sums, "accuracy", column->name, ratio(target.right, target.count));
            add_metric(sums, "log_loss", column->name, loss);
        } else {
            add_errors(sums, column->name, target, r2_of(target));
        }
    }
}

static size_t count_classes(const plx_model *model) {
    return plx_is_classifier(model) ? model->targets->n_labels : 0;
}

static bool is_multi_label(const plx_model *model) {
    plx_unit_spec unit = {.struct_size = sizeof unit};
    for (size_t u = plx_net_unit_count(model->net); u && model->info.n_targets > 1; u--)
        if (plx_net_get_unit(model->net, (plx_unit)u, &unit, NULL) == PLX_OK &&
            unit.role == PLX_OUTPUT)
            return strcmp(unit.activation, "logistic") == 0;
    return false;
}

bool plx_scores_by_row(const plx_model *model) {
    return !model->kind->score && !plx_has_memory(model);
}

plx_status plx_score_sums_begin(plx_score_sums **out, plx_predictor *predictor, plx_error *err) {
    const plx_model *model = predictor->model;
    plx_arena *arena = &predictor->scores_owned;
    size_t n_labels = count_classes(model), n_targets = model->info.n_targets;
    score_sums sums = {.model = model,
                       .labels = plx_arena_alloc(arena, n_labels + n_targets, sizeof(label_sums)),
                       .targets = plx_arena_alloc(arena, n_targets, sizeof(target_sums)),
                       .metrics =
                           plx_arena_alloc(arena, (2 + n_labels + n_targets) * MAX_METRICS_EACH,
                                           sizeof(plx_metric))};
    if (n_labels && n_labels <= MAX_CONFUSED)
        sums.confusion = plx_arena_alloc(arena, n_labels * n_labels, sizeof(uint64_t));
    if (n_labels || is_multi_label(model))
        sums.ranking = plx_ranking_create(n_labels ? n_labels : n_targets, arena);
    *out = plx_arena_alloc(arena, 1, sizeof sums);
    if (!*out || arena->failed) return plx_fail_memory(err);
    **out = sums;
    return PLX_OK;
}

static plx_status weigh_row(score_sums *sums, const plx_predictor *predictor, size_t row,
                            plx_error *err) {
    const plx_data *data = sums->binding->data;
    size_t column = sums->binding->weight_column;
    sums->weight = 1;
    if (!predictor->is_weighted) return PLX_OK;
    if (column == PLX_NO_COLUMN)
        return plx_fail(err, PLX_ERR_DATA, "%s lacks the weight column \"%.60s\"",
                        data->parts[PLX_MAIN_PART].path, sums->model->pipeline->weight->name);
    if (data->columns[column].words) return plx_table_refuse_word(data, column, "", err);
    sums->weight = plx_table_cell(data, row, column);
    if (sums->weight >= 0 && sums->weight <= FLT_MAX) return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA, "%s: expected a weight of 0 or more",
                    plx_table_place(data, row, column).text);
}

void plx_score_sums_add_row(plx_score_sums *sums, size_t row, double weight,
                            const double *answers) {
    sums->weight = weight;
    sums->count += weight;
    (plx_is_classifier(sums->model) ? count_class : count_errors)(sums, row, answers);
}

static void count_covered(score_sums *sums, size_t row, const double *bounds) {
    for (size_t t = 0; t < sums->model->info.n_targets; t++, bounds += 2) {
        double actual = plx_target_value(sums->binding, row, t);
        sums->n_bounded += sums->weight * !isnan(actual);
        sums->n_covered += sums->weight * (bounds[0] <= actual && actual <= bounds[1]);
    }
}

plx_status plx_score_sums_bind(plx_score_sums *sums, const plx_binding *binding, plx_error *err) {
    sums->binding = binding;
    sums->n_unseen_labels += binding->n_unseen_labels;
    sums->n_rows += binding->n_rows;
    if (sums->ranking && !plx_ranking_reserve(sums->ranking, binding->n_rows))
        return plx_fail_memory(err);
    return PLX_OK;
}

plx_status plx_score_sums_add(plx_score_sums *sums, plx_predictor *predictor,
                              const plx_binding *binding, plx_error *err) {
    PLX_TRY(plx_score_sums_bind(sums, binding, err));
    for (size_t row = 0; binding->n_unseen_labels && row < binding->data->n_rows; row++) {
        if (binding->classes[row] != PLX_UNSEEN_CLASS) continue;
        PLX_TRY(weigh_row(sums, predictor, row, err));
        sums->unseen += sums->weight;
    }
    for (size_t done = 0; done < binding->n_rows; done += predictor->block) {
        size_t count = plx_min(predictor->block, binding->n_rows - done);
        const uint32_t *rows = binding->rows + done;
        PLX_TRY(plx_predict_block(predictor, binding, rows, 0, count, predictor->answers, err));
        for (size_t i = 0; i < count; i++) {
            PLX_TRY(weigh_row(sums, predictor, rows[i], err));
            const double *answers = predictor->answers + i * predictor->width;
            plx_score_sums_add_row(sums, rows[i], sums->weight, answers);
            if (predictor->interval) count_covered(sums, rows[i], answers + sums->model->n_answers);
        }
    }
    return PLX_OK;
}

bool plx_score_sums_end(plx_score_sums *sums, plx_predictor *predictor) {
    size_t n_labels = count_classes(sums->model);
    bool is_mixed = sums->model->pipeline->task == PLX_TASK_MIXED;
    (n_labels ? score_classes : is_mixed ? score_mixed : score_errors)(sums);
    predictor->scores =
        (plx_scores){.n_rows = sums->n_rows + sums->n_unseen_labels,
                     .metrics = sums->metrics,
                     .n_metrics = sums->n_metrics,
                     .confusion = sums->confusion,
                     .n_labels = n_labels,
                     .curves = sums->ranking ? plx_ranking_curves(sums->ranking) : NULL};
    return sums->n_rows > 0;
}

double plx_score_named(const plx_scores *scores, const char *name) {
    for (size_t i = 0; i < scores->n_metrics; i++)
        if (!scores->metrics[i].subject && !strcmp(scores->metrics[i].name, name))
            return scores->metrics[i].value;
    return NAN;
}

plx_status plx_score_binding(plx_predictor *predictor, const plx_binding *binding, plx_error *err) {
    score_sums *sums;
    PLX_TRY(plx_score_sums_begin(&sums, predictor, err));
    PLX_TRY(plx_score_sums_add(sums, predictor, binding, err));
    plx_score_sums_end(sums, predictor);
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
