/* Predictions for chosen rows of a table, which are kept so that they can be scored again. */
#include "plexa/assess.h"

#include "core/error.h"
#include "core/options.h"
#include "data/encoding.h"
#include "models/predictor.h"
#include "models/tabular/folds.h"

struct plx_assessment {
    const plx_model *model;
    plx_assessment_options options;
    plx_binding *binding;
    plx_folds folds;  /* without of_row, the whole model predicts each row */
    size_t n_members; /* if each row is predicted by those that held it out; else 0 */
    uint32_t *rows;
    double *targets, *answers;
    plx_predictor scorer; /* only its scores */
    plx_assessment_info info;
    plx_arena owned;
};

static plx_status bind(plx_assessment *self, const plx_data *data, plx_error *err) {
    const plx_pipeline *pipeline = self->model->pipeline;
    if (self->options.rows != PLX_ASSESS_ALL)
        return plx_binding_create(&self->binding, pipeline, data, true, NULL, err);
    plx_status status = plx_binding_create_for(&self->binding, pipeline, data, PLX_BIND_SCORED,
                                               &self->scorer.findings, err);
    plx_findings_tell(&self->scorer.findings, &self->options.listener);
    return status;
}

/* The fit's own split follows again from the table and the seed. */
static plx_status deal(plx_assessment *self, plx_error *err) {
    const plx_model *model = self->model;
    bool is_tabular = model->kind == &plx_tabular_kind;
    bool has_share = model->recipe.validation_share > 0 && (is_tabular || !model->kind->fit);
    bool wants_held_out = self->options.rows == PLX_ASSESS_HELD_OUT;
    if (wants_held_out) self->n_members = plx_count_folded_members(model);
    if (wants_held_out && !has_share && !self->n_members)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the model has held no rows out");
    if (self->options.rows == PLX_ASSESS_ALL || (!has_share && !self->n_members)) return PLX_OK;
    self->folds.of_row =
        plx_arena_alloc(&self->owned, self->binding->data->n_rows, sizeof(uint16_t));
    if (!self->folds.of_row) return plx_fail_memory(err);
    return plx_deal_folds(&self->folds, self->binding, model->recipe.validation_share,
                          self->n_members, model->seed, err);
}

static bool is_eligible(const plx_assessment *self, uint32_t row) {
    if (!self->folds.of_row) return true;
    bool is_held_out = self->folds.of_row[row] < plx_max(self->n_members, 1);
    return is_held_out == (self->options.rows == PLX_ASSESS_HELD_OUT);
}

static double target_at(const plx_binding *binding, size_t row, size_t target) {
    return binding->classes ? binding->classes[row] : plx_target_value(binding, row, target);
}

static plx_status pick_rows(plx_assessment *self, plx_error *err) {
    const plx_binding *binding = self->binding;
    size_t n_targets = self->model->info.n_targets, n_eligible = 0;
    self->rows = plx_arena_alloc(&self->owned, binding->n_rows + 1, sizeof *self->rows);
    if (!self->rows) return plx_fail_memory(err);
    for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++)
        if (is_eligible(self, *row)) self->rows[n_eligible++] = *row;
    if (!n_eligible) return plx_fail(err, PLX_ERR_UNSUPPORTED, "there are no such rows");
    size_t count =
        self->options.max_rows ? plx_min(self->options.max_rows, n_eligible) : n_eligible;
    self->targets = plx_arena_alloc(&self->owned, count, n_targets * sizeof(double));
    self->answers = plx_arena_alloc(&self->owned, count, self->model->n_answers * sizeof(double));
    if (self->owned.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        self->rows[i] = self->rows[(uint64_t)i * n_eligible / count];
        for (size_t t = 0; t < n_targets; t++)
            self->targets[i * n_targets + t] = target_at(binding, self->rows[i], t);
    }
    self->info = (plx_assessment_info){count,         n_eligible,    self->rows,
                                       self->targets, self->answers, &self->scorer.scores};
    return PLX_OK;
}

/* Predicts the rows of one fold, or with PLX_NO_FOLD all of them, a block at a time. */
static plx_status predict_rows(plx_assessment *self, const plx_model *model, size_t fold,
                               plx_error *err) {
    enum { BLOCK = 1024 };
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = self->options.threads ? self->options.threads
                                                                      : PLX_ALL_CORES};
    plx_predictor *predictor;
    size_t width = model->n_answers, places[BLOCK];
    uint32_t rows[BLOCK];
    PLX_TRY(plx_predictor_create(&predictor, model, &options, err));
    plx_status status = PLX_OK;
    for (size_t next = 0; status == PLX_OK && next < self->info.n_rows;) {
        size_t count = 0;
        for (; next < self->info.n_rows && count < plx_min(BLOCK, predictor->block); next++) {
            if (fold != PLX_NO_FOLD && self->folds.of_row[self->rows[next]] != fold) continue;
            rows[count] = self->rows[next];
            places[count++] = next;
        }
        if (!count) break;
        status =
            plx_predict_block(predictor, self->binding, rows, 0, count, predictor->answers, err);
        for (size_t i = 0; i < count; i++)
            memcpy(self->answers + places[i] * width, predictor->answers + i * width,
                   width * sizeof(double));
    }
    plx_predictor_destroy(predictor);
    return status;
}

static plx_status predict(plx_assessment *self, plx_error *err) {
    if (!self->n_members) return predict_rows(self, self->model, PLX_NO_FOLD, err);
    plx_model view = *self->model;
    for (size_t fold = 0; fold < plx_min(self->n_members, self->folds.count); fold++) {
        PLX_TRY(plx_fold_net(&view.net, self->model, fold, self->folds.count, err));
        plx_status status = predict_rows(self, &view, fold, err);
        plx_net_destroy(view.net);
        PLX_TRY(status);
    }
    return PLX_OK;
}

/* Answers have each target's prediction, and after those of classes the net's outputs. */
static void average_target(const plx_binding *binding, size_t t, double *answers) {
    const plx_field *target = &binding->pipeline->targets[t];
    double *means = answers + plx_class_targets(binding->pipeline) + target->first, count = 0;
    size_t commonest = 0;
    for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++) {
        double value = target_at(binding, *row, t);
        if (target->categories ? !(value >= 0) : isnan(value)) continue;
        means[target->categories ? (size_t)value : 0] += target->categories ? 1 : value;
        count++;
    }
    for (size_t k = 0; k < target->width; k++) {
        means[k] /= count;
        if (means[k] > means[commonest]) commonest = k;
    }
    if (target->categories) answers[t] = (double)commonest;
}

static plx_status predict_constant(plx_assessment *self, plx_error *err) {
    const plx_pipeline *pipeline = self->model->pipeline;
    size_t width = self->model->n_answers;
    plx_binding *source;
    PLX_TRY(plx_binding_create(&source, pipeline, self->options.constant_of, true, NULL, err));
    for (size_t t = 0; t < pipeline->n_targets; t++) average_target(source, t, self->answers);
    plx_binding_destroy(source);
    for (size_t i = 1; i < self->info.n_rows; i++)
        memcpy(self->answers + i * width, self->answers, width * sizeof(double));
    return PLX_OK;
}

static plx_status set_up(plx_assessment *self, const plx_data *data, plx_error *err) {
    const plx_model *model = self->model;
    const plx_pipeline *pipeline = model->pipeline;
    if (!pipeline->n_targets || !plx_scores_by_row(model) ||
        model->n_answers < pipeline->n_outputs + plx_class_targets(pipeline))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "the kind %s is not scored row by row",
                        model->kind->entry.name);
    PLX_TRY(plx_model_check_widths(model, err));
    PLX_TRY(bind(self, data, err));
    PLX_TRY(deal(self, err));
    PLX_TRY(pick_rows(self, err));
    return self->options.constant_of ? predict_constant(self, err) : predict(self, err);
}

plx_status plx_assessment_create(plx_assessment **out, const plx_model *model, const plx_data *data,
                                 const plx_assessment_options *options, plx_error *err) {
    *out = NULL;
    plx_assessment *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->model = self->scorer.model = model;
    plx_status status = plx_options_read(&self->options, options, err);
    if (status == PLX_OK) status = set_up(self, data, err);
    if (status == PLX_OK)
        *out = self;
    else
        plx_assessment_destroy(self);
    return status;
}

void plx_assessment_destroy(plx_assessment *self) {
    if (!self) return;
    plx_binding_destroy(self->binding);
    plx_arena_free(&self->scorer.scores_owned);
    plx_arena_free(&self->owned);
    free(self);
}

plx_status plx_assessment_score(plx_assessment *self, const plx_assessment_info **info,
                                plx_error *err) {
    const plx_model *model = self->model;
    bool decides =
        plx_is_classifier(model) && model->pipeline->decision_weights && !self->options.constant_of;
    plx_score_sums *sums;
    *info = NULL;
    plx_arena_free(&self->scorer.scores_owned);
    PLX_TRY(plx_score_sums_begin(&sums, &self->scorer, err));
    /* Rows with a label that the model lacks count as wrong, unless only a sample is scored. */
    plx_binding unseen = *self->binding, picked = *self->binding;
    unseen.n_rows = picked.n_unseen_labels = 0;
    picked.n_rows = self->info.n_rows;
    if (picked.n_rows == self->binding->n_rows)
        PLX_TRY(plx_score_sums_add(sums, &self->scorer, &unseen, err));
    PLX_TRY(plx_score_sums_bind(sums, &picked, err));
    for (size_t i = 0; i < self->info.n_rows; i++) {
        double *answers = self->answers + i * model->n_answers;
        if (decides) answers[0] = plx_pipeline_decide(model->pipeline, answers + 1);
        plx_score_sums_add_row(sums, self->rows[i], 1, answers);
    }
    plx_score_sums_end(sums, &self->scorer);
    *info = &self->info;
    return PLX_OK;
}
