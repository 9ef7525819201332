/* Contrastive divergence, one machine after another. */
#include <inttypes.h>

#include "data/encoding.h"
#include "models/prototypes/samples.h"
#include "models/rbm/rbm.h"
#include "runtime/cluster.h"
#include "runtime/float_mode.h"

enum { MEAN_ROWS = 4096, LOSS_ROWS = 256, MOST_BATCH = 1 << 16, LEAST_STEPS = 5000 };
#define REPORT_WORK ((size_t)1 << 33) /* weights times rows from one report to the next */

typedef struct fit {
    plx_model *model;
    const plx_fit_options *options;
    plx_binding *binding;
    plx_patterns *patterns;
    plx_samples samples;
    uint32_t *order;
    size_t batch, index; /* of the machine that is learning */
    plx_stack stack;
    plx_model_array *chains;
    plx_loop loop;
    uint64_t version; /* the net's, when it was last published */
} fit;

static plx_status choose_parameters(const fit *job, plx_error *err) {
    const plx_fit_options *o = job->options;
    plx_model *model = job->model;
    double values[PLX_MAX_SETTINGS];
    if (o->rule || o->loss || o->patience || o->validation || o->validation_share > 0 ||
        o->balanced || o->n_class_weights)
        return plx_fail(
            err, PLX_ERR_ARGUMENT,
            "an rbm takes no optimizer, loss, patience, validation or class weights; plexa "
            "list models shows what --set takes");
    memcpy(values, model->parameters, sizeof values);
    PLX_TRY(
        plx_settings_apply(&model->kind->entry, "model", o->settings, o->n_settings, values, err));
    for (size_t i = 0; i < RBM_N_FIXED; i++)
        if (values[i] != model->parameters[i])
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the parameter %s was settled when this rbm was made",
                            model->kind->entry.parameters[i].name);
    if (values[RBM_STEPS] != floor(values[RBM_STEPS]))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the steps of an rbm must be a whole number");
    memcpy(model->parameters, values, sizeof values);
    return plx_model_finish(model, err);
}

static bool is_beyond(const plx_field *field, double cell) {
    return !field->categories && fabsf(plx_encode_number(field, cell) - 0.5f) > 0.500001f;
}

/* A column's least and most may be those of its type, so only its cells can convict it. */
static plx_status check_range(const fit *job, plx_error *err) {
    const plx_pipeline *pipeline = job->model->pipeline;
    const plx_data *data = job->binding->data;
    const plx_source *sources = job->binding->features;
    bool is_doubtful = false;
    if (job->model->parameters[RBM_VISIBLE] || job->model->parameters[RBM_THRESHOLD]) return PLX_OK;
    for (size_t f = 0; f < pipeline->n_features; f++)
        is_doubtful |= is_beyond(&pipeline->features[f], data->columns[sources[f].column].least) ||
                       is_beyond(&pipeline->features[f], data->columns[sources[f].column].most);
    double *cells = plx_calloc(data->n_columns, sizeof *cells);
    plx_status status = cells ? PLX_OK : plx_fail_memory(err);
    for (size_t row = 0; is_doubtful && status == PLX_OK && row < data->n_rows; row++) {
        plx_table_read_row(data, row, cells);
        for (size_t f = 0; status == PLX_OK && f < pipeline->n_features; f++)
            if (is_beyond(&pipeline->features[f], cells[sources[f].column]))
                status = plx_fail(
                    err, PLX_ERR_DATA,
                    "%s: found %g, but binary units need data from 0 to 1; use --scaling "
                    "range, or --set visible=gaussian",
                    plx_table_place(data, row, sources[f].column).text, cells[sources[f].column]);
    }
    free(cells);
    return status;
}

static plx_status take_data(fit *job, const plx_data *data, plx_error *err) {
    plx_model *model = job->model;
    const plx_listener *listener = &job->options->listener;
    PLX_TRY(plx_binding_create(&job->binding, model->pipeline, data, false, listener, err));
    if (model->awaits_scaling)
        PLX_TRY(plx_pipeline_fit(model->pipeline, job->binding, NULL, 0, listener, err));
    PLX_TRY(check_range(job, err));
    PLX_TRY(plx_binding_patterns(&job->patterns, job->binding, NULL, 0, NULL, err));
    job->samples = plx_samples_of(job->patterns);
    size_t count = job->samples.count, usual = plx_min(plx_max(count / 64, 8), 64);
    size_t batch = job->options->batch ? job->options->batch : model->recipe.batch;
    job->batch = plx_min(batch ? batch : usual, count);
    if (job->batch > MOST_BATCH)
        return plx_fail(err, PLX_ERR_LIMIT, "a batch of an rbm has at most %d rows", MOST_BATCH);
    if (!(job->order = plx_calloc(count, sizeof *job->order))) return plx_fail_memory(err);
    job->samples.order = job->order;
    return PLX_OK;
}

static void choose_schedule(const fit *job) {
    plx_model *model = job->model;
    plx_recipe *recipe = &model->recipe;
    plx_checkpoint *at = &model->checkpoint;
    size_t count = job->samples.count, n_machines = model->net->n_bundles;
    uint64_t epochs = job->options->epochs;
    if (!epochs && recipe->outcome != PLX_FINISHED && at->epoch < recipe->last_epoch)
        epochs = recipe->last_epoch - at->epoch;
    if (!epochs)
        epochs = plx_max(20, LEAST_STEPS / plx_ceil_div(count, job->batch)) *
                 (at->epoch ? 1 : n_machines);
    if (n_machines > 1 && isnan(model->parameters[RBM_LAYER_EPOCHS]))
        model->parameters[RBM_LAYER_EPOCHS] = fmin((double)plx_max(epochs / n_machines, 1), 1e9);
    if (at->count != count || recipe->batch != job->batch) at->position = 0;
    if (job->options->seed) model->seed = job->options->seed;
    at->count = count, model->awaits_scaling = false, model->progress.learned = 0;
    recipe->last_epoch = at->epoch + plx_min(epochs, INT64_MAX - at->epoch);
    recipe->batch = job->batch, recipe->outcome = PLX_RUNNING;
    plx_tell(&job->options->listener, PLX_NOTE,
             "rows: %zu to learn from; %sCD-%g at a learning rate of %g, batches of %zu; stop: "
             "after epoch "
             "%" PRIu64,
             count, model->parameters[RBM_CHAINS] ? "P" : "", model->parameters[RBM_STEPS],
             model->parameters[RBM_RATE], job->batch, recipe->last_epoch);
}

typedef struct fetching {
    const fit *job;
    size_t first, count, rows_a_task;
} fetching;

static void fetch_some(void *context, size_t task, size_t worker) {
    const fetching *all = context;
    const fit *job = all->job;
    size_t done = task * all->rows_a_task, count = plx_min(all->count - done, all->rows_a_task);
    float *rows = job->stack.rows + done * job->samples.n_inputs;
    (void)worker;
    plx_samples_fetch(&job->samples, all->first + done, count, rows, NULL);
    plx_rbm_binarise(job->model, rows, count * job->samples.n_inputs);
}

/* Into stack.rows, as the learning machine sees them. */
static plx_status fetch(fit *job, size_t first, size_t count, plx_error *err) {
    enum { TASK_CELLS = 2048, MIN_TASKS = 8 };
    fetching all = {job, first, count, plx_ceil_div(TASK_CELLS, job->samples.n_inputs)};
    size_t n_tasks = plx_ceil_div(count, all.rows_a_task);
    plx_parallel_for(n_tasks >= MIN_TASKS ? job->stack.pool : NULL, n_tasks, fetch_some, &all);
    return plx_stack_go_up(&job->stack, job->index, count, err);
}

/* Puts an even sample of the rows first in the order, and gives its size. */
static size_t order_evenly(const fit *job, size_t most) {
    size_t count = plx_min(job->samples.count, most);
    for (size_t i = 0; i < count; i++) job->order[i] = (uint32_t)(i * job->samples.count / count);
    return count;
}

/* The visible biases start as the data's means, or their log-odds. */
static plx_status start_biases(fit *job, plx_error *err) {
    plx_model *model = job->model;
    size_t width = model->net->bundles[job->index].n_sources, count = order_evenly(job, MEAN_ROWS);
    size_t start = plx_machine_start(model->net, job->index);
    float *base = plx_model_find_array(model, "base")->values.at + start;
    memset(base, 0, width * sizeof *base);
    for (size_t first = 0, n; first < count; first += n) {
        PLX_TRY(fetch(job, first, n = plx_min(job->batch, count - first), err));
        for (const float *row = job->stack.rows; row < job->stack.rows + n * width; row += width)
            for (size_t i = 0; i < width; i++) base[i] += row[i];
    }
    for (size_t i = 0; i < width; i++) {
        float mean = base[i] / (float)count, share = vf_clip(mean, 0.005f, 0.995f);
        base[i] = !job->index && model->parameters[RBM_VISIBLE] ? mean : logf(share / (1 - share));
    }
    if (model->parameters[RBM_BIASES])
        memcpy(plx_model_find_array(model, "visible")->values.at + start, base,
               width * sizeof *base);
    return PLX_OK;
}

/* checkpoint.scalars[0] counts the machines that have started to learn. */
static plx_status switch_to(fit *job, size_t index, plx_error *err) {
    plx_model *model = job->model;
    const plx_bundle *bundle = &model->net->bundles[job->index = index];
    plx_machine shape = {.n_visible = bundle->n_sources, .n_hidden = bundle->n_targets};
    size_t n_states = plx_machine_weights(&shape) + plx_machine_biases(&shape);
    bool is_new = model->checkpoint.scalars[0] <= (double)index;
    plx_model_array *velocity;
    for (size_t i = 0; i < index; i++) PLX_TRY(plx_stack_load(&job->stack, i, false, err));
    if (is_new) PLX_TRY(start_biases(job, err));
    for (int keeps = !is_new; keeps < 2; keeps++) {
        PLX_TRY(plx_model_size_array(model, "velocity", false,
                                     keeps && model->parameters[RBM_MOMENTUM] ? n_states : 0,
                                     &velocity, err));
        PLX_TRY(plx_model_size_array(
            model, "chains", false,
            keeps && model->parameters[RBM_CHAINS] ? job->batch * shape.n_hidden : 0, &job->chains,
            err));
    }
    model->checkpoint.scalars[0] = (double)index + 1;
    PLX_TRY(plx_stack_load(&job->stack, index, true, err));
    plx_gibbs *gibbs = job->stack.machines[index];
    plx_share own = plx_cluster_share(model->cluster, job->batch);
    if (job->chains->values.count)
        gibbs->ops->put(gibbs, PLX_CHAIN_HIDDEN,
                        job->chains->values.at + own.first * shape.n_hidden, own.count);
    return PLX_OK;
}

/* checkpoint.steps counts half-steps, each of which has a round of draws. A rank has its share
 * of the rows and of the chains. */
static void learn_batch(const fit *job, size_t n_rows) {
    const double *p = job->model->parameters;
    plx_gibbs *gibbs = job->stack.machines[job->index];
    uint64_t *round = &job->model->checkpoint.steps;
    bool persists = p[RBM_CHAINS], counts_states = p[RBM_STATISTICS];
    size_t n_chains = persists ? job->batch : n_rows;
    plx_share data = plx_cluster_share(job->model->cluster, n_rows),
              chains = plx_cluster_share(job->model->cluster, n_chains);
    plx_half_step up = {PLX_DATA,
                        PLX_DATA_HIDDEN,
                        .draws = !persists || counts_states,
                        .kept = counts_states ? PLX_KEEP_STATES : PLX_KEEP_MEANS,
                        .gain = 1,
                        .round = (*round)++,
                        .n_rows = data.count,
                        .first_row = data.first};
    plx_half_step down = {persists ? PLX_CHAIN_HIDDEN : PLX_DATA_HIDDEN,
                          PLX_CHAIN,
                          .reads_states = true,
                          .draws = true,
                          .kept = PLX_KEEP_STATES,
                          .gain = 1,
                          .n_rows = chains.count,
                          .first_row = chains.first};
    gibbs->ops->put(gibbs, PLX_DATA, job->stack.rows, data.count);
    gibbs->ops->half_step(gibbs, &up);
    up.from = PLX_CHAIN, up.to = PLX_CHAIN_HIDDEN, up.n_rows = chains.count,
    up.first_row = chains.first;
    for (size_t left = (size_t)p[RBM_STEPS]; left--; down.from = PLX_CHAIN_HIDDEN) {
        down.round = (*round)++, up.round = (*round)++;
        up.draws = left || persists || counts_states;
        gibbs->ops->half_step(gibbs, &down);
        gibbs->ops->half_step(gibbs, &up);
    }
    float rate = (float)p[RBM_RATE], momentum = (float)p[RBM_MOMENTUM];
    gibbs->ops->learn(gibbs, &(plx_contrast){data.count,
                                             chains.count,
                                             1 / (float)n_rows,
                                             1 / (float)n_chains,
                                             {rate, momentum, (float)p[RBM_DECAY]},
                                             {p[RBM_BIASES] ? rate : 0, momentum, 0}});
}

/* The mean squared error of a unit's reconstruction, on a sample. It leaves the chains alone. */
static plx_status measure(fit *job, double *loss, plx_error *err) {
    plx_gibbs *gibbs = job->stack.machines[job->index];
    size_t count = order_evenly(job, LOSS_ROWS), width = gibbs->machine.n_visible;
    *loss = 0;
    for (size_t first = 0, n; first < count; first += n) {
        PLX_TRY(fetch(job, first, n = plx_min(job->batch, count - first), err));
        gibbs->ops->put(gibbs, PLX_DATA, job->stack.rows, n);
        gibbs->ops->half_step(gibbs,
                              &(plx_half_step){PLX_DATA, PLX_DATA_HIDDEN, .gain = 1, .n_rows = n});
        gibbs->ops->half_step(gibbs,
                              &(plx_half_step){PLX_DATA_HIDDEN, PLX_CHAIN, .gain = 1, .n_rows = n});
        PLX_TRY(gibbs->ops->get(gibbs, PLX_CHAIN, false, job->stack.scratch, n, err));
        for (size_t i = 0; i < n * width; i++) {
            float error = job->stack.rows[i] - job->stack.scratch[i];
            *loss += error * error;
        }
    }
    *loss /= (double)(count * width);
    return PLX_OK;
}

static plx_status publish(void *self, plx_error *err) {
    fit *job = self;
    plx_model *model = job->model;
    plx_gibbs *gibbs = job->stack.machines[job->index];
    PLX_TRY(plx_stack_store(&job->stack, model, job->index, err));
    if (job->chains->values.count) {
        plx_floats *all = &job->chains->values;
        plx_share own = plx_cluster_share(model->cluster, job->batch);
        if (model->cluster) memset(all->at, 0, all->count * sizeof *all->at);
        PLX_TRY(gibbs->ops->get(gibbs, PLX_CHAIN_HIDDEN, true,
                                all->at + own.first * gibbs->machine.n_hidden, own.count, err));
        plx_sum_floats(job->stack.peers, all->at, all->count);
    }
    job->version = plx_net_version(model->net);
    plx_model_refresh(model);
    return PLX_OK;
}

static plx_status follow(void *self, plx_error *err) {
    fit *job = self;
    if (job->version == plx_net_version(job->model->net)) return PLX_OK;
    PLX_TRY(plx_model_check_widths(job->model, err));
    return switch_to(job, job->index, err);
}

static plx_status end_epoch(fit *job, plx_epoch_end *end, plx_error *err) {
    plx_model *model = job->model;
    plx_checkpoint *at = &model->checkpoint;
    double loss;
    PLX_TRY(measure(job, &loss, err));
    if (!(loss < 1e12))
        return plx_fail(err, PLX_ERR_DATA,
                        "training diverged in epoch %" PRIu64
                        "; try a lower learning rate, or scaled inputs",
                        at->epoch + 1);
    at->loss_sum = loss;
    at->weight_sum = 1;
    *end = (plx_epoch_end){.is_reached = true, .loss = loss, .validation_loss = NAN};
    return PLX_OK;
}

static plx_status learn_epoch(fit *job, plx_epoch_end *end, plx_error *err) {
    plx_model *model = job->model;
    plx_checkpoint *at = &model->checkpoint;
    if (!at->weight_sum) PLX_TRY(measure(job, &at->loss_sum, err));
    at->weight_sum = 1;
    size_t count = order_evenly(job, SIZE_MAX), work = 0;
    plx_shuffle_epoch(job->order, count, model->seed, at->epoch);
    while (model->recipe.outcome == PLX_RUNNING) {
        size_t n_rows = plx_min(job->batch, count - at->position);
        plx_share own = plx_cluster_share(model->cluster, n_rows);
        PLX_TRY(fetch(job, at->position + own.first, own.count, err));
        learn_batch(job, n_rows);
        model->progress.learned += n_rows;
        if ((at->position += n_rows) == count) return end_epoch(job, end, err);
        work += n_rows * (model->net->n_links + 10000) * (size_t)model->parameters[RBM_STEPS];
        if (work < REPORT_WORK) continue;
        PLX_TRY(plx_loop_report(&job->loop, err));
        work = 0;
    }
    return PLX_OK;
}

static plx_status learn(void *self, plx_epoch_end *end, plx_error *err) {
    fit *job = self;
    const plx_model *model = job->model;
    const plx_checkpoint *at = &model->checkpoint;
    double top = (double)model->net->n_bundles - 1;
    double due = top ? floor((double)at->epoch / model->parameters[RBM_LAYER_EPOCHS]) : 0;
    size_t index = (size_t)fmin(fmax(fmin(due, at->scalars[0]), fmax(at->scalars[0] - 1, 0)), top);
    if (!job->chains || index != job->index) PLX_TRY(switch_to(job, index, err));
    return learn_epoch(job, end, err);
}

static plx_status run(fit *job, plx_error *err) {
    static const plx_learner learner = {.learn = learn, .publish = publish, .follow = follow};
    plx_model *model = job->model;
    size_t top = model->net->n_bundles - 1;
    job->loop = plx_model_loop(model, &learner, job, job->options);
    plx_status status = plx_loop_run(&job->loop, err);
    plx_float_mode_set(job->loop.callers_mode);
    PLX_TRY(status);
    if (job->index < top && model->recipe.outcome == PLX_FINISHED)
        plx_tell(&job->options->listener, PLX_WARNING,
                 "only %zu of the %zu machines have learned so far", job->index + 1, top + 1);
    return PLX_OK;
}

static plx_status prepare(fit *job, const plx_data *data, plx_error *err) {
    const plx_fit_options *options = job->options;
    const plx_model *model = job->model;
    PLX_TRY(choose_parameters(job, err));
    PLX_TRY(take_data(job, data, err));
    job->stack = (plx_stack){model,
                             options->device,
                             job->batch,
                             options->seed ? options->seed : model->seed,
                             .sigmoid = (plx_sigmoid)model->parameters[RBM_SIGMOID],
                             .peers = plx_cluster_sums(model->cluster)};
    PLX_TRY(plx_stack_open(&job->stack, options->threads ? options->threads : PLX_ALL_CORES, err));
    choose_schedule(job);
    return PLX_OK;
}

plx_status plx_rbm_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                       plx_error *err) {
    fit job = {.model = model, .options = options};
    plx_status own = prepare(&job, data, err), status = plx_cluster_agree(model->cluster, own, err);
    if (own == PLX_OK && status == PLX_OK) status = run(&job, err);
    if (model->checkpoint.position >= model->checkpoint.count) model->checkpoint.position = 0;
    plx_stack_close(&job.stack);
    plx_patterns_destroy(job.patterns);
    plx_binding_destroy(job.binding);
    free(job.order);
    return status;
}
