/* A model's life: making one from data or around a net. */
#include "models/model.h"

#include "core/error.h"
#include "core/options.h"
#include "models/objective.h"
#include "models/projection.h"
#include "models/resume.h"

void plx_model_destroy(plx_model *model) {
    if (!model) return;
    plx_checkpoint_release(&model->checkpoint);
    plx_net_destroy(model->net);
    plx_net_destroy(model->growth.net);
    plx_pipeline_destroy(model->pipeline);
    plx_arena_free(&model->owned);
    for (size_t i = 0; i < model->n_arrays; i++) plx_floats_free(&model->arrays[i].values);
    free(model->class_weights);
    free(model);
}

static void tell_task(const plx_pipeline *pipeline, const plx_listener *listener) {
    char list[120] = "";
    const plx_field *targets = pipeline->targets;
    const char *columns = pipeline->n_features == 1 ? "column" : "columns";
    if (pipeline->task == PLX_TASK_UNSUPERVISED) {
        plx_tell(listener, PLX_NOTE, "task: learning from %zu %s, without a target",
                 pipeline->n_features, columns);
    } else if (pipeline->task == PLX_TASK_CLASSIFICATION) {
        for (size_t i = 0; i < targets->n_categories; i++)
            plx_list_append(list, sizeof list, targets->categories[i]);
        plx_tell(listener, PLX_NOTE, "task: classification of %s into %zu classes (%s) from %zu %s",
                 targets->name, targets->n_categories, list, pipeline->n_features, columns);
    } else {
        char classes[120] = "";
        for (size_t i = 0; i < pipeline->n_targets; i++)
            plx_list_append(targets[i].categories ? classes : list, sizeof list, targets[i].name);
        plx_tell(listener, PLX_NOTE, "task: %s%s%s%s%s from %zu %s",
                 *classes ? "classification of " : "", classes, *classes && *list ? " and " : "",
                 *list ? "regression of " : "", list, pipeline->n_features, columns);
    }
}

static plx_status make_pipeline(plx_model *model, const plx_data *data,
                                const plx_model_options *options, plx_error *err) {
    const plx_kind *kind = model->kind;
    if (options->target && kind->target == PLX_TARGET_UNUSED)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind %s has no target; ignore that column instead",
                        kind->entry.name);
    if (options->task == PLX_TASK_UNSUPERVISED && kind->target == PLX_TARGET_NEEDED)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a model of the kind %s needs a target",
                        model->kind->entry.name);
    if ((options->sequence || options->date || options->future) && !kind->serial)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind %s takes each row by itself, and has no sequences; "
                        "try --model forecast",
                        kind->entry.name);
    if (options->group && kind->serial)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind %s holds out by time or by sequence; name the column "
                        "in --sequence, not in --group",
                        kind->entry.name);
    plx_scaling usual = plx_projection_scaling(options->projection, kind->scaling);
    if (options->scaling == PLX_SCALING_RANKED && usual != PLX_SCALING_RANKED)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "ranked scaling is for a tabular model without a projection");
    plx_pipeline_options columns = {.target = options->target,
                                    .weight = options->weight,
                                    .group = options->group,
                                    .ignore = options->ignore,
                                    .keep = options->keep,
                                    .sequence = options->sequence,
                                    .task = options->task,
                                    .scaling = options->scaling ? options->scaling : usual,
                                    .listener = options->listener};
    if (!columns.task && plx_is_for_numbers(options->loss)) columns.task = PLX_TASK_REGRESSION;
    if (kind->target == PLX_TARGET_UNUSED ||
        (kind->target == PLX_TARGET_OPTIONAL && !options->target && !options->task &&
         !data->parts[PLX_TARGET_PART].matrix.n_columns))
        columns.task = PLX_TASK_UNSUPERVISED;
    if (kind->serial) PLX_TRY(kind->serial->prepare(model, data, options, &columns, err));
    PLX_TRY(plx_pipeline_create(&model->pipeline, data, &columns, err));
    model->awaits_scaling = true;
    tell_task(model->pipeline, &options->listener);
    return plx_model_project(model, data, options->projection, err);
}

static plx_status choose_kind(plx_model *model, const char *name, const plx_model_options *options,
                              plx_error *err) {
    const plx_kind *kind;
    PLX_TRY(plx_kind_find(name, &kind, err));
    plx_model_take_kind(model, kind);
    return plx_model_set(model, options->settings, options->n_settings, err);
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    PLX_TRY(choose_kind(model, options->kind, options, err));
    if (!model->kind->build)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind %s is not made from data, but loaded or wired by hand",
                        model->kind->entry.name);
    if (options->n_hidden && !options->hidden)
        return plx_fail(err, PLX_ERR_ARGUMENT, "n_hidden is set, but hidden is NULL");
    if (options->layer_norm && model->kind != &plx_mlp_kind)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "layer normalisation is for a model of the kind mlp");
    PLX_TRY(make_pipeline(model, data, options, err));
    PLX_TRY(model->kind->build(model, data, options, err));
    return plx_model_finish(model, err);
}

static plx_status surround(plx_model *model, const plx_data *data, const plx_model_options *options,
                           plx_error *err) {
    PLX_TRY(choose_kind(model, options->kind ? options->kind : "net", options, err));
    if (options->hidden || options->activation || options->layer_norm)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a wrapped net has its own layers and activations");
    if (!data && (options->target || options->weight || options->group || options->ignore ||
                  options->keep || options->task || options->scaling || options->projection))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "columns, a task, scaling and a projection need data");
    PLX_TRY(data ? make_pipeline(model, data, options, err)
                 : plx_pipeline_create_identity(&model->pipeline, model->net->n_inputs,
                                                model->net->n_outputs, err));
    return plx_model_finish(model, err);
}

static plx_status make(plx_model **out, plx_net *net, const plx_data *data,
                       const plx_model_options *given, plx_error *err) {
    plx_model_options options;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    if (options.loss && !plx_loss_row_of(options.loss))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a loss", (int)options.loss);
    if (!net && !data) return plx_fail(err, PLX_ERR_ARGUMENT, "a model needs data or a net");
    plx_model *model = plx_calloc(1, sizeof *model);
    if (!model) return plx_fail_memory(err);
    model->net = net;
    model->seed = options.seed, model->cluster = options.cluster;
    plx_status status = (net ? surround : build)(model, data, &options, err);
    if (status == PLX_OK) status = plx_remember_loss(model, options.loss, err);
    if (status == PLX_OK) {
        *out = model;
    } else {
        if (net) model->net = NULL;
        plx_model_destroy(model);
    }
    return status;
}

plx_status plx_model_create(plx_model **out, const plx_data *data, const plx_model_options *options,
                            plx_error *err) {
    return make(out, NULL, data, options, err);
}

plx_status plx_model_wrap(plx_model **out, plx_net *net, const plx_data *data,
                          const plx_model_options *options, plx_error *err) {
    return make(out, net, net ? data : NULL, options, err);
}

plx_loop plx_model_loop(plx_model *model, const plx_learner *learner, void *self,
                        const plx_fit_options *options) {
    return (plx_loop){.learner = learner,
                      .self = self,
                      .at = &model->checkpoint,
                      .outcome = &model->recipe.outcome,
                      .progress = &model->progress,
                      .last_epoch = model->recipe.last_epoch,
                      .run = {.progress = options->progress, .context = options->context},
                      .cluster = model->cluster,
                      .callers_mode = plx_flush_denormals()};
}

plx_status plx_model_run_lazily(plx_model *model, plx_loop *loop,
                                plx_status (*catch_up)(void *fit, plx_error *err), plx_error *err) {
    model->catch_up = catch_up;
    model->fit = loop->self;
    plx_status status = plx_loop_run(loop, err);
    if (status == PLX_OK) status = catch_up(loop->self, err);
    model->catch_up = NULL;
    plx_float_mode_set(loop->callers_mode);
    return status;
}

plx_net *plx_model_net(plx_model *model) { return model->net; }
