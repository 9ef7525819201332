/* What a model tells of itself. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "models/model.h"

static plx_model_column *list_columns(plx_model *model, const plx_field *fields, size_t count) {
    plx_model_column *columns = plx_arena_alloc(&model->owned, count, sizeof *columns);
    for (size_t i = 0; columns && i < count; i++)
        columns[i] = (plx_model_column){.name = fields[i].name,
                                        .labels = fields[i].categories,
                                        .n_labels = fields[i].n_categories,
                                        .first_unit = fields[i].first,
                                        .n_units = fields[i].width,
                                        .is_date = fields[i].is_date};
    return columns;
}

static void name_one_hot(plx_model *model) {
    const plx_pipeline *pipeline = model->pipeline;
    const char **names =
        (const char **)plx_arena_alloc(&model->owned, pipeline->n_outputs, sizeof *names);
    for (size_t i = 0; names && i < pipeline->n_outputs; i++) names[i] = pipeline->one_hot[i].name;
    model->targets->one_hot = names;
}

/* Each target, then p_LABEL for each label; or among several targets, p_TARGET_LABEL. */
static plx_model_column *list_class_answers(plx_model *model) {
    size_t n_targets = model->pipeline->n_targets, size = 0, used = 0;
    const plx_model_column *end = model->targets + n_targets;
    for (const plx_model_column *t = model->targets; t < end; t++)
        for (size_t i = 0; i < t->n_labels; i++)
            size += sizeof "p__" + strlen(t->labels[i]) + (n_targets > 1 ? strlen(t->name) : 0);
    char *names = plx_arena_alloc(&model->owned, size, 1);
    plx_model_column *answers = plx_arena_alloc(&model->owned, model->n_answers, sizeof *answers);
    if (!names || !answers) return NULL;
    plx_model_column *next = mempcpy(answers, model->targets, n_targets * sizeof *answers);
    for (const plx_model_column *t = model->targets; t < end; t++)
        for (size_t i = 0; i < t->n_labels; i++, next++) {
            next->name = names + used;
            used += (size_t)snprintf(names + used, size - used, "p_%s%s%s",
                                     n_targets > 1 ? t->name : "", n_targets > 1 ? "_" : "",
                                     t->labels[i]) +
                    1;
        }
    return answers;
}

plx_status plx_model_check_widths(const plx_model *model, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    if (model->kind->check) return model->kind->check(model, err);
    if (model->net->n_inputs == pipeline->n_inputs && model->net->n_outputs == pipeline->n_outputs)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the net has %zu inputs and %zu outputs, but the columns need %zu and %zu",
                    model->net->n_inputs, model->net->n_outputs, pipeline->n_inputs,
                    pipeline->n_outputs);
}

plx_status plx_model_check_answers(const plx_model *model, plx_error *err) {
    if (!model->pipeline->n_inputs)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "the net has no input unit, so it takes no data; a simulation can step it");
    if (model->n_answers) return PLX_OK;
    return plx_fail(err, PLX_ERR_GRAPH,
                    "the net has no output unit, so it has nothing to predict or to learn");
}

plx_status plx_model_finish(plx_model *model, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    bool is_compressed = model->kind == &plx_int8_kind || model->kind == &plx_distilled_kind;
    if (pipeline->is_integer != (model->kind == &plx_int8_kind))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "columns of integers are for an int8 model, and only those");
    if (pipeline->scaling == PLX_SCALING_RANKED &&
        ((model->kind != &plx_tabular_kind && !is_compressed) || pipeline->projection))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "ranked scaling is for a tabular model without a projection");
    PLX_TRY(plx_model_check_widths(model, err));
    model->inputs = list_columns(model, pipeline->features, pipeline->n_features);
    model->answers = model->targets = list_columns(model, pipeline->targets, pipeline->n_targets);
    if (model->targets && pipeline->one_hot) name_one_hot(model);
    model->n_answers = pipeline->n_outputs + plx_class_targets(pipeline);
    if (model->targets && plx_class_targets(pipeline)) model->answers = list_class_answers(model);
    if (!model->owned.failed && model->kind->name_answers)
        PLX_TRY(model->kind->name_answers(model, err));
    if (model->owned.failed) return plx_fail_memory(err);
    model->checkpoint_version = plx_net_version(model->net);
    plx_model_refresh(model);
    return PLX_OK;
}

static plx_progress progress_of(const plx_model *model) {
    const plx_checkpoint *state = &model->checkpoint;
    plx_curve_point last = {NAN, NAN};
    if (state->epoch) last = state->curve[state->epoch - 1];
    return (plx_progress){.outcome = model->recipe.outcome,
                          .epoch = state->epoch,
                          .last_epoch = model->recipe.last_epoch,
                          .position = state->position,
                          .count = state->count,
                          .learned = model->progress.learned,
                          .loss = state->position ? state->loss_sum / state->weight_sum : last.loss,
                          .validation_loss = last.validation_loss,
                          .best_epoch = state->best_epoch,
                          .best_loss =
                              model->recipe.rule || state->best_epoch ? state->best_loss : NAN};
}

void plx_model_refresh(plx_model *model) {
    const plx_pipeline *pipeline = model->pipeline;
    const plx_recipe *recipe = &model->recipe;
    const plx_entry *kind = &model->kind->entry;
    for (size_t i = 0; i < kind->n_parameters; i++)
        model->settings[i] = (plx_setting){kind->parameters[i].name, model->parameters[i]};
    model->progress = progress_of(model);
    model->trainer_options = (plx_trainer_options){.struct_size = sizeof model->trainer_options,
                                                   .rule = recipe->rule,
                                                   .settings = recipe->settings,
                                                   .n_settings = recipe->n_settings,
                                                   .batch = recipe->batch,
                                                   .loss = recipe->loss,
                                                   .seed = model->seed};
    model->info = (plx_model_info){.kind = model->kind->entry.name,
                                   .format = model->format,
                                   .task = pipeline->task,
                                   .scaling = pipeline->scaling,
                                   .n_inputs = pipeline->n_features,
                                   .n_targets = pipeline->n_targets,
                                   .n_answers = model->n_answers,
                                   .trainer = recipe->rule ? &model->trainer_options : NULL,
                                   .validation_share = recipe->validation_share,
                                   .progress = &model->progress,
                                   .curve = model->checkpoint.curve,
                                   .settings = model->settings,
                                   .n_settings = kind->n_parameters,
                                   .decision_weights = pipeline->decision_weights};
    if (model->kind->describe) model->kind->describe(model, &model->info);
}

const plx_model_info *plx_model_describe(const plx_model *model) { return &model->info; }

const plx_model_column *plx_model_input(const plx_model *model, size_t index) {
    return index < model->info.n_inputs ? &model->inputs[index] : NULL;
}

double plx_model_category(const plx_model *model, size_t input, const char *text) {
    const plx_pipeline *pipeline = model->pipeline;
    double value = PLX_UNSEEN;
    if (input < pipeline->n_features && pipeline->features[input].categories)
        plx_read_text(&pipeline->notation, &pipeline->features[input], text,
                      pipeline->notation.point == ',' ? ',' : '.', &value);
    return value;
}

const plx_model_column *plx_model_target(const plx_model *model, size_t index) {
    return index < model->info.n_targets ? &model->targets[index] : NULL;
}

const plx_model_column *plx_model_answer(const plx_model *model, size_t index) {
    return index < model->info.n_answers ? &model->answers[index] : NULL;
}
