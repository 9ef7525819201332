/* An ensemble's members train on one team and one encoded table, each to its own stop. Ranks meet
 * only at the end. */
#include <math.h>
#include <stdatomic.h>

#include "core/error.h"
#include "data/shared_table.h"
#include "models/many/ensemble.h"
#include "models/recipe.h"
#include "runtime/cluster.h"
#include "train/packing.h"

typedef struct training {
    plx_model *model;
    plx_fit_options options;
    const plx_data *data;
    size_t depth, hidden[PLX_MAX_ENSEMBLE_LAYERS];
    plx_model_options shape;
    plx_team team;
    plx_shared_table table;
    float *trained;
    uint32_t *tasks;
    double *losses;       /* by member, if it ends in this fit; then the rows that it learned */
    plx_model **stopped;  /* by member, if it was interrupted */
    plx_error *failures;  /* by worker */
    plx_progress shown;   /* the caller's member's latest */
    pthread_mutex_t lock; /* on the model, which the callback may save */
    atomic_bool stops;
    atomic_size_t n_done;
} training;

/* Whether the net is still as `build` made it, and if so its members' shape. */
static bool find_shape(training *job) {
    const plx_net *net = job->model->net;
    size_t depth = job->depth = net->n_bundles / plx_ensemble_size(job->model),
           next = net->n_inputs;
    if (!depth || depth > PLX_MAX_ENSEMBLE_LAYERS || net->n_bundles % depth ||
        net->n_bundles / depth != plx_ensemble_size(job->model))
        return false;
    for (size_t b = 0; b < net->n_bundles; next += net->bundles[b++].n_targets) {
        const plx_bundle *bundle = &net->bundles[b];
        if (bundle->absent || bundle->targets[0] != next ||
            next + bundle->n_targets > net->n_units ||
            bundle->n_targets != (b % depth + 1 == depth ? job->model->pipeline->n_outputs
                                                         : net->bundles[b % depth].n_targets) ||
            bundle->n_sources != (b % depth ? bundle[-1].n_targets : net->n_inputs))
            return false;
        job->hidden[b % depth] = bundle->n_targets;
    }
    job->shape = (plx_model_options){.hidden = job->hidden, .n_hidden = depth - 1};
    if (depth > 1)
        job->shape.activation =
            plx_net_function_name(net, plx_activation_entry, net->units[net->n_inputs].activation);
    return next == net->n_units;
}

static float *bias_of(const plx_net *net, const plx_bundle *bundle, size_t target) {
    return plx_param(&net->weights, net->units[bundle->targets[0] + target].bias);
}

static float *weight_of(const plx_net *net, const plx_bundle *bundle, size_t source,
                        size_t target) {
    return plx_param(&net->weights, plx_bundle_address(bundle, source, target));
}

/* A member that held rows out has measured its own scaling. Its x' = ratio x + shift goes into the
 * first layer, and likewise its targets' scaling into the last. */
static void take_scaling(const plx_model *model, const plx_pipeline *own, const plx_bundle *first,
                         const plx_bundle *last) {
    const plx_pipeline *common = model->pipeline;
    const plx_net *net = model->net;
    for (size_t f = 0; f < own->n_features; f++) {
        const plx_field *a = &own->features[f], *b = &common->features[f];
        double ratio = b->scale != 0 ? a->scale / b->scale : 1,
               shift = (b->center - a->center) * a->scale;
        for (size_t t = 0; !a->categories && t < first->n_targets; t++) {
            float *weight = weight_of(net, first, a->first, t);
            *bias_of(net, first, t) += (float)(*weight * shift);
            if (a->flags_missing)
                *weight_of(net, first, a->first + 1, t) +=
                    (float)(*weight * (a->fill - b->fill) * a->scale);
            *weight *= (float)ratio;
        }
    }
    for (size_t t = 0; !plx_is_classifier(model) && t < own->n_targets; t++) {
        const plx_field *a = &own->targets[t], *b = &common->targets[t];
        double ratio = a->scale != 0 ? b->scale / a->scale : 0;
        for (size_t s = 0; s < last->n_sources; s++) *weight_of(net, last, s, t) *= (float)ratio;
        *bias_of(net, last, t) =
            (float)(*bias_of(net, last, t) * ratio + (a->center - b->center) * b->scale);
    }
}

static void take_member(training *job, size_t number, const plx_model *member) {
    const plx_net *net = job->model->net, *from = member->net;
    const plx_bundle *bundles = net->bundles + number * job->depth;
    for (size_t b = 0; b < job->depth; b++) {
        memcpy(weight_of(net, &bundles[b], 0, 0), weight_of(from, &from->bundles[b], 0, 0),
               plx_bundle_size(&bundles[b]) * sizeof(float));
        for (size_t t = 0; t < bundles[b].n_targets; t++)
            *bias_of(net, &bundles[b], t) = *bias_of(from, &from->bundles[b], t);
    }
    take_scaling(job->model, member->pipeline, bundles, bundles + job->depth - 1);
    job->trained[number] = 1;
    job->losses[number] = member->progress.loss;
    job->n_done++;
}

/* The caller's callback counts members as epochs, and runs only on its own thread. */
static void report(void *context) {
    training *job = context;
    plx_progress all = job->shown;
    all.outcome = PLX_RUNNING;
    all.last_epoch = plx_ensemble_size(job->model);
    all.epoch = plx_min(job->n_done, all.last_epoch - 1);
    all.count = job->shown.last_epoch * job->shown.count;
    all.position = job->shown.learned;
    all.learned = all.epoch * all.count + all.position;
    pthread_mutex_lock(&job->lock);
    if (!job->model->cluster && job->options.progress && !job->stops &&
        !job->options.progress(job->options.context, &all))
        job->stops = true;
    pthread_mutex_unlock(&job->lock);
}

static bool goes_on(void *context, const plx_progress *member) {
    (void)member;
    return !((training *)context)->stops;
}

static bool report_and_go_on(void *context, const plx_progress *member) {
    ((training *)context)->shown = *member;
    report(context);
    return goes_on(context, member);
}

/* What a member's first fit has added to the recipe that the options give. */
enum { LAST_EPOCH, SHRINKAGE, BATCH, LOSS, PERIOD };

static plx_status resume_member(const training *job, plx_model *member, size_t number,
                                plx_fit_options *options, plx_error *err) {
    const plx_model_array *array = plx_model_find_array(job->model, "state");
    size_t n_words =
        array && array->is_whole ? array->values.count / plx_ensemble_size(job->model) : 0;
    if (!n_words) return PLX_OK;
    const uint32_t *words = plx_array_wholes(array) + number * n_words;
    if (!words[0] && !memcmp(words, words + 1, (n_words - 1) * sizeof *words)) return PLX_OK;
    plx_recipe recipe;
    plx_packed state = {&member->checkpoint, &member->net->weights, &member->checkpoint.saved, {0}};
    PLX_TRY(plx_recipe_resolve(&recipe, member, options, job->table.binding->n_rows, err));
    PLX_TRY(plx_unpack(&state, words, n_words, err));
    const double *extras = state.extras;
    if (!(extras[LAST_EPOCH] >= 1 && extras[LAST_EPOCH] < 0x1p63 && extras[BATCH] >= 1 &&
          extras[LOSS] >= 0 && extras[LOSS] < 256) ||
        extras[SHRINKAGE] < 0 || extras[SHRINKAGE] > 1)
        return plx_fail(err, PLX_ERR_FORMAT, "a member's state is damaged");
    if (extras[PERIOD])
        PLX_TRY(plx_recipe_set(&recipe, (plx_setting){"schedule-epochs", extras[PERIOD]}, 0, err));
    recipe.last_epoch = (uint64_t)extras[LAST_EPOCH];
    recipe.shrinkage = extras[SHRINKAGE];
    recipe.batch = extras[BATCH] < 0x1p63 ? (size_t)extras[BATCH] : PLX_FULL_BATCH;
    recipe.loss = (plx_loss)extras[LOSS];
    recipe.outcome = PLX_INTERRUPTED;
    member->recipe = recipe;
    member->checkpoint_version = plx_net_version(member->net);
    options->epochs = 0;
    return PLX_OK;
}

static plx_status pack_member(plx_model *member, uint32_t *words, plx_error *err) {
    const plx_recipe *recipe = &member->recipe;
    plx_packed state = {&member->checkpoint,
                        &member->net->weights,
                        &member->checkpoint.saved,
                        {(double)recipe->last_epoch, recipe->shrinkage, (double)recipe->batch,
                         recipe->loss, plx_recipe_value(recipe, "schedule-epochs", 0)}};
    if (!plx_params_fit(state.best, state.weights)) return plx_fail_memory(err);
    plx_pack(&state, words);
    return PLX_OK;
}

/* A member that this fit has not reached keeps the state that it had. */
static plx_status keep_stopped(const training *job, plx_error *err) {
    size_t count = plx_ensemble_size(job->model);
    for (size_t m = 0; m < count; m++) {
        plx_model *member = job->stopped[m];
        plx_model_array *array = plx_model_find_array(job->model, "state");
        if (!member) continue;
        size_t n_words = plx_packed_words(&member->net->weights, member->checkpoint.n_states);
        if (array && array->values.count != count * n_words) array->values.count = 0;
        PLX_TRY(plx_model_size_array(job->model, "state", true, count * n_words, &array, err));
        PLX_TRY(pack_member(member, plx_array_wholes(array) + m * n_words, err));
    }
    return PLX_OK;
}

static plx_status fit_member(training *job, plx_model *member, size_t task, size_t worker,
                             plx_error *err) {
    plx_fit_options options = job->options;
    options.seed = 0;
    options.progress = worker ? goes_on : report_and_go_on;
    options.context = job;
    if (worker || task) options.listener = (plx_listener){0};
    PLX_TRY(resume_member(job, member, job->tasks[task], &options, err));
    return plx_model_fit(member, job->data, &options, err);
}

static void train_member(void *context, size_t task, size_t worker, const plx_team *own) {
    training *job = context;
    plx_error *err = &job->failures[worker];
    size_t number = job->tasks[task];
    plx_model *member = NULL;
    if (job->stops) return;
    plx_status status = plx_ensemble_member(&member, job->model, number, &job->shape, err);
    if (status == PLX_OK) {
        member->team = own;
        member->shared = &job->table;
        status = fit_member(job, member, task, worker, err);
        job->losses[plx_ensemble_size(job->model) + number] = (double)member->progress.learned;
    }
    if (status != PLX_OK) job->stops = true;
    if (status == PLX_OK && member->progress.outcome == PLX_INTERRUPTED) {
        job->stopped[number] = member;
        return;
    }
    pthread_mutex_lock(&job->lock);
    if (status == PLX_OK) take_member(job, number, member);
    pthread_mutex_unlock(&job->lock);
    plx_model_destroy(member);
}

static plx_status prepare(training *job, plx_error *err) {
    plx_model *model = job->model, *member;
    plx_team_options on = {.parent = model->team,
                           .threads = job->options.threads,
                           .device = job->options.device,
                           .cluster = model->cluster};
    plx_status status = plx_ensemble_member(&member, model, 0, &job->shape, err);
    if (status == PLX_OK) on.work = plx_model_workload(member, &job->options, job->data->n_rows);
    plx_model_destroy(member);
    PLX_TRY(status);
    on.work.n_nets = plx_ensemble_size(model);
    PLX_TRY(plx_team_open(&job->team, &on, err));
    PLX_TRY(plx_shared_table_open(&job->table, model->pipeline, job->data, job->team.pool, err));
    if (!model->awaits_scaling) return PLX_OK;
    plx_binding own = *job->table.binding;
    own.pipeline = model->pipeline;
    PLX_TRY(plx_pipeline_fit(model->pipeline, &own, NULL, 0, NULL, err));
    model->awaits_scaling = false;
    return PLX_OK;
}

/* The curve has a point for each trained member, in their order. */
static void add_to_curve(plx_checkpoint *at, size_t place, double loss) {
    place = plx_min(place, at->epoch);
    memmove(at->curve + place + 1, at->curve + place, (at->epoch++ - place) * sizeof *at->curve);
    at->curve[place] = (plx_curve_point){(float)loss, NAN};
}

/* Each weight is 0 on all ranks but the one that trained it, or rank 0 if it is older than this
 * fit. */
static void gather(training *job) {
    plx_model *model = job->model;
    const plx_collectives *peers = plx_cluster_sums(model->cluster);
    size_t count = plx_ensemble_size(model), n_trained = 0;
    double learned = 0;
    for (int part = 0; part < PLX_N_PARTS; part++)
        plx_sum_floats(peers, model->net->weights.part[part].at,
                       model->net->weights.part[part].count);
    plx_sum_floats(peers, job->trained, count);
    plx_sum_doubles(peers, job->losses, 2 * count);
    model->net->weights_version++;
    for (size_t m = 0; m < count; m++) {
        learned += job->losses[count + m];
        if (job->trained[m] && job->losses[count + m] && model->checkpoint.epoch < count)
            add_to_curve(&model->checkpoint, n_trained, job->losses[m]);
        n_trained += job->trained[m] != 0;
    }
    model->progress.learned = (uint64_t)ceil(learned / (double)count);
    model->recipe.last_epoch = count;
    model->recipe.outcome = n_trained == count ? PLX_FINISHED : PLX_INTERRUPTED;
    if (n_trained == count) plx_model_remove_array(model, "state");
}

static plx_status train(training *job, plx_arena *arena, plx_error *err) {
    plx_model *model = job->model;
    size_t count = plx_ensemble_size(model), n_left = 0, n_tasks = 0;
    size_t n_workers = plx_team_workers(&job->team);
    job->tasks = plx_arena_alloc(arena, count, sizeof *job->tasks);
    job->losses = plx_arena_alloc(arena, 2 * count, sizeof *job->losses);
    job->stopped = (plx_model **)plx_arena_alloc(arena, count, sizeof(plx_model *));
    job->failures = plx_arena_alloc(arena, n_workers, sizeof *job->failures);
    if (arena->failed ||
        !plx_reserve(&model->checkpoint.curve, &model->checkpoint.curve_capacity, count))
        return plx_fail_memory(err);
    for (uint32_t m = 0; m < count; m++)
        if (!job->trained[m] &&
            n_left++ % plx_cluster_size(model->cluster) == plx_cluster_rank(model->cluster))
            job->tasks[n_tasks++] = m;
    if (!n_left)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "all members of the ensemble are trained, and cannot resume");
    job->n_done = count - n_left;
    if (plx_cluster_rank(model->cluster)) {
        plx_params_clear(&model->net->weights);
        memset(job->trained, 0, count * sizeof(float));
    }
    plx_team_run(&job->team, n_tasks, (plx_team_job){train_member, report, job});
    plx_status status = keep_stopped(job, err);
    for (size_t m = 0; m < count; m++) plx_model_destroy(job->stopped[m]);
    gather(job);
    for (const plx_error *it = job->failures + n_workers; it-- > job->failures;)
        if (it->status)
            status = plx_fail(err, it->status == PLX_ERR_DIVERGED ? PLX_ERR_DATA : it->status, "%s",
                              it->message);
    return plx_cluster_agree(model->cluster, status, err);
}

plx_status plx_ensemble_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                            plx_error *err) {
    training job = {model, *options, data,
                    .trained = plx_model_find_array(model, "trained")->values.at,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    plx_arena arena = {0};
    if (!find_shape(&job))
        return plx_fail(err, PLX_ERR_GRAPH, "the ensemble's net has been rewired");
    if (options->seed && options->seed != model->seed) plx_model_remove_array(model, "state");
    if (options->seed) model->seed = options->seed;
    plx_status own = prepare(&job, err), status = plx_cluster_agree(model->cluster, own, err);
    if (own == PLX_OK && status == PLX_OK) status = train(&job, &arena, err);
    plx_shared_table_close(&job.table);
    plx_team_close(&job.team);
    plx_arena_free(&arena);
    return status;
}
