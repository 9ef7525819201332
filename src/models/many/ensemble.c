/* The kind "ensemble": perceptrons that differ by their seeds, side by side in one net. Member m is
 * the mlp that the seed + m gives alone. The array "trained" marks the members that are done. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/error.h"
#include "models/predictor.h"
#include "runtime/cluster.h"
#include "runtime/pool.h"

enum { MAX_LAYERS = 64 };

static const plx_parameter parameters[] = {
    {"members", 8, 2, 1000, "perceptrons, each with its own seed"}};

static size_t count_members(const plx_model *model) { return (size_t)model->parameters[0]; }

static plx_status make_member(plx_model **out, const plx_model *ensemble, size_t number,
                              const plx_model_options *shape, plx_error *err) {
    plx_model *member = *out = plx_calloc(1, sizeof *member);
    json_t *pipeline = member ? plx_pipeline_to_json(ensemble->pipeline) : NULL;
    plx_status status = pipeline ? plx_pipeline_from_json(&member->pipeline, pipeline, "", err)
                                 : plx_fail_memory(err);
    json_decref(pipeline);
    PLX_TRY(status);
    plx_model_take_kind(member, &plx_mlp_kind);
    member->seed = ensemble->seed + number, member->awaits_scaling = true;
    PLX_TRY(plx_mlp_kind.build(member, NULL, shape, err));
    return plx_model_finish(member, err);
}

static plx_status add_member(plx_net *net, const plx_net *member, uint32_t number, plx_error *err) {
    plx_unit below = 0, first;
    for (const plx_bundle *b = member->bundles; b < member->bundles + member->n_bundles;
         b++, below = first) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        PLX_TRY(plx_net_get_unit(member, b->targets[0], &spec, err));
        if (!plx_is_normalised(&member->units[b->targets[0]])) spec.group = number;
        spec.y += (int32_t)(number * b->n_targets), spec.bias = 0;
        PLX_TRY(plx_net_add_units(net, b->n_targets, &spec, &first, err));
        PLX_TRY(plx_net_connect(net, below, b->n_sources, first, b->n_targets, NULL, err));
    }
    return PLX_OK;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    plx_model *pattern = NULL;
    plx_model_array *trained;
    plx_unit_spec input = {.struct_size = sizeof input, .role = PLX_INPUT};
    (void)data;
    if (model->pipeline->projection)
        return plx_fail(err, PLX_ERR_ARGUMENT, "an ensemble takes no projection");
    if (options->n_hidden >= MAX_LAYERS || model->parameters[0] != floor(model->parameters[0]))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an ensemble has a whole number of members, of under %d layers",
                        MAX_LAYERS);
    PLX_TRY(plx_net_create(&model->net, err));
    PLX_TRY(plx_net_add_units(model->net, model->pipeline->n_inputs, &input, NULL, err));
    PLX_TRY(plx_model_size_array(model, "trained", false, count_members(model), &trained, err));
    plx_status status = make_member(&pattern, model, 0, options, err);
    for (uint32_t m = 0; status == PLX_OK && m < count_members(model); m++)
        status = add_member(model->net, pattern->net, m, err);
    plx_model_destroy(pattern);
    return status;
}

static plx_status check(const plx_model *model, plx_error *err) {
    const plx_model_array *trained = plx_model_find_array(model, "trained");
    size_t n_outputs = model->pipeline->n_outputs;
    if (model->net->n_inputs == model->pipeline->n_inputs && n_outputs && trained &&
        model->net->n_outputs == count_members(model) * n_outputs &&
        trained->values.count == count_members(model))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the ensemble's net does not fit its members and columns");
}

typedef struct training {
    plx_model *model;
    plx_fit_options options;
    const plx_data *data;
    size_t depth, hidden[MAX_LAYERS];
    plx_model_options shape;
    float *trained;
    uint32_t *tasks;
    double *losses;       /* by member; then the rows that it learned */
    plx_error *failures;  /* by worker */
    pthread_mutex_t lock; /* on the model, which the callback may save */
    atomic_bool stops;
    atomic_size_t n_done;
} training;

/* Whether the net is still as `build` made it, and if so its members' shape. */
static bool find_shape(training *job) {
    const plx_net *net = job->model->net;
    size_t depth = job->depth = net->n_bundles / count_members(job->model), next = net->n_inputs;
    if (!depth || depth > MAX_LAYERS || net->n_bundles % depth ||
        net->n_bundles / depth != count_members(job->model))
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
    job->trained[number] = 1, job->losses[number] = member->progress.loss;
    job->losses[count_members(job->model) + number] = (double)member->progress.learned;
    job->n_done++;
}

/* The caller's callback hears of members as of epochs, and only on its own thread. */
static bool report(void *context, const plx_progress *member) {
    training *job = context;
    plx_progress all = *member;
    all.outcome = PLX_RUNNING, all.epoch = job->n_done * plx_cluster_size(job->model->cluster);
    all.last_epoch = count_members(job->model), all.count = member->last_epoch * member->count;
    all.epoch = plx_min(all.epoch, all.last_epoch - 1), all.position = member->learned;
    all.learned = all.epoch * all.count + all.position;
    pthread_mutex_lock(&job->lock);
    if (!job->model->cluster && job->options.progress &&
        !job->options.progress(job->options.context, &all))
        job->stops = true;
    pthread_mutex_unlock(&job->lock);
    return !job->stops;
}

static bool goes_on(void *context, const plx_progress *member) {
    (void)member;
    return !((training *)context)->stops;
}

static void train_member(void *context, size_t task, size_t worker) {
    training *job = context;
    plx_model *member = NULL;
    plx_fit_options options = job->options;
    size_t number = job->tasks[task];
    if (job->stops) return;
    options.threads = 1, options.seed = 0, options.progress = worker ? goes_on : report,
    options.context = job;
    if (worker || task) options.listener = (plx_listener){0};
    plx_status status =
        make_member(&member, job->model, number, &job->shape, &job->failures[worker]);
    if (status == PLX_OK)
        status = plx_model_fit(member, job->data, &options, &job->failures[worker]);
    if (status != PLX_OK) job->stops = true;
    pthread_mutex_lock(&job->lock);
    if (status == PLX_OK && member->progress.outcome != PLX_INTERRUPTED)
        take_member(job, number, member);
    pthread_mutex_unlock(&job->lock);
    plx_model_destroy(member);
}

static plx_status choose_scaling(training *job, plx_error *err) {
    plx_binding *binding;
    if (!job->model->awaits_scaling) return PLX_OK;
    PLX_TRY(plx_binding_create(&binding, job->model->pipeline, job->data, true, NULL, err));
    plx_status status = plx_pipeline_fit(job->model->pipeline, binding, NULL, 0, NULL, err);
    plx_binding_destroy(binding);
    job->model->awaits_scaling = status != PLX_OK;
    return status;
}

/* Each weight is 0 on all ranks but the one that trained it, or rank 0 if it is older than this
 * fit. */
static void gather(training *job) {
    plx_model *model = job->model;
    const plx_collectives *peers = plx_cluster_sums(model->cluster);
    size_t count = count_members(model), n_trained = 0;
    double loss = 0, learned = 0;
    for (int part = 0; part < PLX_N_PARTS; part++)
        plx_sum_floats(peers, model->net->weights.part[part].at,
                       model->net->weights.part[part].count);
    plx_sum_floats(peers, job->trained, count);
    plx_sum_doubles(peers, job->losses, 2 * count);
    model->net->weights_version++;
    plx_checkpoint *at = &model->checkpoint;
    for (size_t m = 0; m < count; m++) {
        n_trained += job->trained[m] != 0, learned += job->losses[count + m], loss = job->losses[m];
        if (job->losses[count + m] && at->epoch < count)
            at->curve[at->epoch++] = (plx_curve_point){(float)loss, NAN};
    }
    model->progress.learned = (uint64_t)(learned / (double)count);
    model->recipe.last_epoch = count,
    model->recipe.outcome = n_trained == count ? PLX_FINISHED : PLX_INTERRUPTED;
}

static plx_status train(training *job, plx_pool *pool, plx_arena *arena, plx_error *err) {
    plx_model *model = job->model;
    size_t count = count_members(model), n_left = 0, n_tasks = 0;
    job->tasks = plx_arena_alloc(arena, count, sizeof *job->tasks);
    job->losses = plx_arena_alloc(arena, 2 * count, sizeof *job->losses);
    job->failures = plx_arena_alloc(arena, plx_pool_workers(pool), sizeof *job->failures);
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
    PLX_TRY(choose_scaling(job, err));
    if (plx_cluster_rank(model->cluster))
        plx_params_clear(&model->net->weights), memset(job->trained, 0, count * sizeof(float));
    plx_parallel_for(pool, n_tasks, train_member, job);
    gather(job);
    plx_error *first = job->failures;
    while (!first->status && first + 1 < job->failures + plx_pool_workers(pool)) first++;
    plx_status status = first->status == PLX_ERR_DIVERGED ? PLX_ERR_DATA : first->status;
    return plx_cluster_agree(model->cluster,
                             status ? plx_fail(err, status, "%s", first->message) : PLX_OK, err);
}

static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                      plx_error *err) {
    training job = {model, *options, data,
                    .trained = plx_model_find_array(model, "trained")->values.at,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    plx_arena arena = {0};
    plx_pool *pool;
    if (!find_shape(&job))
        return plx_fail(err, PLX_ERR_GRAPH, "the ensemble's net has been rewired");
    if (options->seed) model->seed = options->seed;
    PLX_TRY(plx_pool_create(&pool, options->threads ? options->threads : PLX_ALL_CORES, err));
    plx_status status = train(&job, pool, &arena, err);
    plx_pool_destroy(pool);
    plx_arena_free(&arena);
    return status;
}

/* The usual answers, of the mean; then the members' deviation, of each target or of the chosen
 * label's probability. */
static plx_status name_answers(plx_model *model, plx_error *err) {
    size_t usual = model->n_answers, n_targets = model->pipeline->n_targets;
    plx_model_column *answers = plx_arena_alloc(&model->owned, usual + n_targets, sizeof *answers);
    if (!answers) return plx_fail_memory(err);
    memcpy(answers, model->answers, usual * sizeof *answers);
    for (size_t t = 0; t < n_targets; t++) {
        size_t size = sizeof "spread_" + strlen(model->targets[t].name);
        char *name = plx_arena_alloc(&model->owned, size, 1);
        if (!(answers[usual + t].name = name)) return plx_fail_memory(err);
        snprintf(name, size, "spread_%s", model->targets[t].name);
    }
    model->answers = answers, model->n_answers = usual + n_targets;
    return PLX_OK;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    plx_runner_options running = {sizeof running, options->device, .threads = options->threads};
    if (!(predictor->own = plx_calloc(2 * predictor->model->pipeline->n_outputs, sizeof(double))))
        return plx_fail_memory(err);
    return plx_runner_create(&predictor->runner, predictor->model->net, &running, err);
}

/* Mean and spread are by Welford's method, over the members that are trained. */
static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    const plx_model *model = predictor->model;
    const float *trained = plx_model_find_array(model, "trained")->values.at,
                *outputs = predictor->outputs;
    size_t width = model->pipeline->n_outputs;
    double *one = predictor->own, *squares = one + width;
    PLX_TRY(plx_runner_run(predictor->runner, predictor->inputs, count, predictor->outputs, err));
    for (size_t i = 0; i < count; i++, answers += model->n_answers) {
        double *means = answers + plx_is_classifier(model), n = 0;
        memset(means, 0, width * sizeof *means), memset(squares, 0, width * sizeof *squares);
        for (size_t m = 0; m < count_members(model); m++, outputs += width) {
            if (!trained[m]) continue;
            plx_pipeline_decode(model->pipeline, outputs, one), n++;
            for (size_t k = 0; k < width; k++) {
                double step = one[k] - means[k];
                means[k] += step / n, squares[k] += step * (one[k] - means[k]);
            }
        }
        if (!n)
            return plx_fail(err, PLX_ERR_ARGUMENT, "no member of the ensemble has been trained");
        size_t best = plx_pipeline_decide(model->pipeline, means);
        if (plx_is_classifier(model)) answers[0] = (double)best, squares[0] = squares[best];
        for (size_t t = 0; t < model->pipeline->n_targets; t++)
            means[width + t] = sqrt(squares[t] / fmax(n - 1, 1));
    }
    return PLX_OK;
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    (void)model;
    if (!strcmp(format, "plexa") || !strcmp(format, "c") || !strcmp(format, "dot")) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED, "an ensemble cannot be written as %s", format);
}

const plx_kind plx_ensemble_kind = {
    .entry = {.name = "ensemble",
              .help = "perceptrons from different seeds, which predict a mean and a spread",
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters)},
    .takes_cluster = true,
    .build = build,
    .check = check,
    .name_answers = name_answers,
    .fit = fit,
    .answerer = &(const plx_answerer){create, free, run},
    .check_export = check_export};
