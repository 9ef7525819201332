/* Pruning a fitted model, in rounds. A round that costs too much is undone and tried with half as
 * many removals. */
#include <math.h>

#include "core/options.h"
#include "models/resume.h"
#include "models/split.h"
#include "models/tabular/tabular.h"
#include "train/pruning/pruner.h"
#include "train/rule.h"

/* What is removed is scored on an even sample of the training rows. */
enum { MAX_SAMPLED = 1000, ROUND_IS_ONE_IN = 5, FINEST_ROUND = 200 };

typedef struct pruning {
    plx_model *model;
    const plx_data *data;
    plx_fit_options fit;
    plx_prune_options options;
    plx_listener listener;
    plx_binding *binding, *validation_binding;
    plx_split split;
    plx_patterns *sample, *scored, *training; /* the last is for a tabular model */
    bool is_bag, is_interrupted;
    plx_pruner *pruner;
} pruning;

static plx_status make_patterns(pruning *job, plx_error *err) {
    const plx_model *model = job->model;
    plx_split *split = &job->split;
    const float *class_weights =
        job->is_bag ? NULL : model->class_weights; /* its head undoes them */
    PLX_TRY(plx_binding_create(&job->binding, model->pipeline, job->data, true, NULL, err));
    PLX_TRY(plx_split_rows(split, job->binding,
                           job->fit.validation ? 0 : model->recipe.validation_share, model->seed,
                           err));
    const plx_binding *binding = job->binding;
    if (job->fit.validation) {
        PLX_TRY(plx_binding_create(&job->validation_binding, model->pipeline, job->fit.validation,
                                   true, NULL, err));
        binding = job->validation_binding;
    }
    PLX_TRY(plx_binding_patterns(&job->scored, binding, split->n_held_out ? split->held_out : NULL,
                                 split->n_held_out, class_weights, err));
    if (job->is_bag)
        PLX_TRY(plx_binding_patterns(&job->training, job->binding, split->training,
                                     split->n_training, NULL, err));
    size_t count = plx_min(split->n_training, MAX_SAMPLED);
    for (size_t i = 0; i < count; i++)
        split->training[i] = split->training[i * split->n_training / count];
    return plx_binding_patterns(&job->sample, job->binding, split->training, count, class_weights,
                                err);
}

/* A bag's counts end in a ramp, which the Poisson loss does not take. */
static plx_loss loss_of(const pruning *job) {
    plx_loss loss = job->model->recipe.loss;
    return job->is_bag && loss == PLX_LOSS_POISSON ? PLX_LOSS_SQUARED : loss;
}

/* A bag's members no longer have one shape, so it learns on as one net. */
static plx_status retrain(pruning *job, plx_error *err) {
    plx_model *model = job->model;
    if (!job->is_bag) return plx_model_fit(model, job->data, &job->fit, err);
    plx_trainer *trainer;
    plx_setting settings[] = {{"rate", 3e-4}, {"quantile", model->parameters[TABULAR_QUANTILE]}};
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "adam",
                                   .settings = settings,
                                   .n_settings = 1 + (loss_of(job) == PLX_LOSS_QUANTILE),
                                   .batch = 64,
                                   .loss = loss_of(job),
                                   .seed = model->seed,
                                   .device = job->fit.device,
                                   .threads = job->fit.threads};
    plx_run_options run = {.struct_size = sizeof run,
                           .epochs = job->fit.epochs,
                           .progress = job->fit.progress,
                           .context = job->fit.context};
    PLX_TRY(plx_trainer_create(&trainer, model->net, &options, err));
    plx_status status = plx_trainer_run(trainer, job->training, &run, err);
    if (plx_trainer_progress(trainer)->outcome == PLX_INTERRUPTED) job->is_interrupted = true;
    plx_trainer_destroy(trainer);
    return status;
}

static plx_status measure(const pruning *job, double *loss, plx_error *err) {
    plx_trainer *trainer;
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "sgd",
                                   .loss = loss_of(job),
                                   .device = job->fit.device,
                                   .threads = job->fit.threads};
    PLX_TRY(plx_trainer_create(&trainer, job->model->net, &options, err));
    plx_status st = plx_trainer_test(trainer, job->scored, loss, err);
    plx_trainer_destroy(trainer);
    return st;
}

static size_t count_hidden(const plx_net *net) {
    return net->n_units - net->n_inputs - net->n_outputs;
}

static size_t count_items(const pruning *job) {
    const plx_net *net = job->model->net;
    return plx_prunes_units(job->pruner) ? count_hidden(net) : net->n_links;
}

/* Whether the round was kept. *loss arrives as that of the net before it. */
static plx_status try_round(pruning *job, size_t count, double limit, double *loss, bool *is_kept,
                            plx_error *err) {
    plx_model *model = job->model;
    uint64_t epoch = model->checkpoint.epoch;
    double after = NAN;
    PLX_TRY(plx_pruner_remove(job->pruner, job->sample, count, err));
    plx_status st = retrain(job, err);
    job->is_interrupted |= model->recipe.outcome == PLX_INTERRUPTED;
    if (st == PLX_OK && !job->is_interrupted) st = measure(job, &after, err);
    if ((*is_kept = st == PLX_OK && after <= limit)) {
        *loss = after;
        if (job->is_bag) plx_forget_scores(model);
        return PLX_OK;
    }
    plx_pruner_undo(job->pruner, NULL);
    if (job->is_bag) return st == PLX_ERR_DIVERGED ? PLX_OK : st;
    model->recipe.last_epoch = model->checkpoint.epoch = epoch;
    if (model->recipe.outcome != PLX_INTERRUPTED) model->recipe.outcome = PLX_FINISHED;
    plx_model_keep_net_as_best(model, epoch, *loss);
    return st == PLX_ERR_DIVERGED ? PLX_OK : st;
}

static plx_status prune(pruning *job, plx_error *err) {
    const plx_net *net = job->model->net;
    size_t n_links = net->n_links, n_hidden = count_hidden(net), most = SIZE_MAX;
    size_t goal = (size_t)((1 - job->options.share) * (double)n_links + 0.5);
    bool by_share = job->options.share > 0, is_kept;
    double first, loss;
    PLX_TRY(measure(job, &first, err));
    double limit = by_share ? INFINITY : first * (1 + job->options.increase);
    for (loss = first; most && (!by_share || net->n_links > goal);) {
        size_t count = plx_min(count_items(job) / ROUND_IS_ONE_IN, most);
        if (by_share)
            count = plx_min(count, count_items(job) * (net->n_links - goal) / net->n_links);
        plx_error problem;
        plx_status st = try_round(job, plx_max(count, 1), limit, &loss, &is_kept, &problem);
        if (st == PLX_ERR_LIMIT && net->n_links < n_links) {
            plx_tell(&job->listener, PLX_WARNING, "%s", problem.message);
            break;
        }
        if (st != PLX_OK) return plx_fail(err, st, "%s", problem.message);
        if (job->is_interrupted) break;
        if (!is_kept) most = count * FINEST_ROUND < count_items(job) ? 0 : count / 2;
    }
    plx_tell(
        &job->listener, PLX_NOTE,
        "pruned by %s: %zu of %zu links and %zu of %zu hidden units are left; the %s loss went "
        "from %.4g to %.4g",
        job->pruner->options.method, net->n_links, n_links, count_hidden(net), n_hidden,
        job->split.n_held_out || job->fit.validation ? "validation" : "training", first, loss);
    return PLX_OK;
}

/* A bag's head only averages, and its small weights would be the first to go. */
static void freeze_head(plx_net *net, bool frozen) {
    for (plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (unit->role == PLX_OUTPUT || (unit->role == PLX_HIDDEN && !unit->group))
            unit->frozen = frozen;
    net->structure_version++;
}

static plx_status prepare(pruning *job, const plx_fit_options *given, plx_error *err) {
    const plx_model *model = job->model;
    plx_prune_options *options = &job->options;
    bool is_bag = job->is_bag = model->kind == &plx_tabular_kind;
    bool is_trained = is_bag ? model->recipe.outcome == PLX_FINISHED : model->recipe.rule != NULL;
    if (model->kind->serial || model->kind->answerer || !is_trained || model->is_fitting)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "only a feed-forward model that an optimizer has trained can be pruned");
    if (!(options->increase >= 0 && options->share >= 0 && options->share < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the increase must be 0 or more, and the share from 0 to below 1");
    bool grew = !is_bag && plx_rule_named(model->recipe.rule)->grows;
    uint64_t usual_epochs = is_bag ? 2 : model->recipe.batch == PLX_FULL_BATCH ? 50 : 10;
    if (options->increase == 0) options->increase = 0.1;
    job->listener = given->listener;
    job->fit = (plx_fit_options){.struct_size = sizeof job->fit,
                                 .rule = grew ? "rprop" : NULL,
                                 .epochs = options->epochs ? options->epochs : usual_epochs,
                                 .validation = given->validation,
                                 .device = given->device,
                                 .threads = given->threads,
                                 .progress = given->progress,
                                 .context = given->context};
    plx_pruner_options how = {.struct_size = sizeof how, .method = options->method, .ridge = 1e-4};
    PLX_TRY(plx_pruner_create(&job->pruner, model->net, &how, err));
    return make_patterns(job, err);
}

plx_status plx_model_prune(plx_model *model, const plx_data *data, const plx_fit_options *fit,
                           const plx_prune_options *options, plx_error *err) {
    pruning job = {.model = model, .data = data};
    plx_fit_options given;
    PLX_TRY(plx_options_read(&given, fit, err));
    PLX_TRY(plx_options_read(&job.options, options, err));
    plx_status st = prepare(&job, &given, err);
    if (st == PLX_OK) {
        if (job.is_bag) freeze_head(model->net, true);
        st = prune(&job, err);
        if (job.is_bag) freeze_head(model->net, false);
    }
    plx_pruner_destroy(job.pruner);
    plx_patterns_destroy(job.sample);
    plx_patterns_destroy(job.scored);
    plx_patterns_destroy(job.training);
    plx_binding_destroy(job.binding);
    plx_binding_destroy(job.validation_binding);
    free(job.split.training);
    plx_model_refresh(model);
    return st;
}
