#include "train/members.h"

#include "core/error.h"
#include "plexa/runner.h"

#define ROUND_WORK ((uint64_t)1 << 30) /* links times rows */
enum { PREDICTED_ROWS = 256 };

static bool copy_params(plx_params *to, const plx_params *from) {
    if (!plx_params_fit(to, from)) return false;
    plx_params_copy(to, from);
    return true;
}

plx_status plx_members_open(plx_members *members, const plx_net *shape, size_t count,
                            int64_t threads, const plx_cluster *cluster, plx_error *err) {
    *members = (plx_members){.at = plx_calloc(count, sizeof *members->at), .cluster = cluster};
    if (!members->at) return plx_fail_memory(err);
    for (; members->count < count;) {
        plx_member *member = &members->at[members->count++];
        member->net = *shape;
        member->net.weights = (plx_params){0};
        member->loss = member->held_out_loss = member->best_loss = NAN;
        if (!copy_params(&member->net.weights, &shape->weights) ||
            !copy_params(&member->best, &shape->weights))
            return plx_fail_memory(err);
    }
    PLX_TRY(plx_pool_create(&members->pool, threads ? threads : PLX_ALL_CORES, err));
    size_t n_own = plx_ceil_div(count, plx_cluster_size(cluster));
    members->threads_each = (int64_t)plx_max(plx_pool_workers(members->pool) / n_own, 1);
    return PLX_OK;
}

void plx_members_close(plx_members *members) {
    for (size_t i = 0; i < members->count; i++) {
        plx_trainer_destroy(members->at[i].trainer);
        plx_params_free(&members->at[i].net.weights);
        plx_params_free(&members->at[i].best);
    }
    plx_plan_free(&members->plan);
    plx_pool_destroy(members->pool);
    free(members->at);
    *members = (plx_members){0};
}

static plx_patterns view_of(const plx_patterns *set, const uint32_t *rows, size_t count) {
    plx_patterns view = {.rows = set->rows,
                         .read = set->read,
                         .context = set->context,
                         .is_trusted = set->is_trusted};
    view.rows.order = rows;
    view.rows.count = count;
    return view;
}

plx_status plx_member_start(plx_members *members, size_t index, const plx_trainer_options *options,
                            plx_unit_groups groups, const plx_patterns *set, plx_member_rows rows,
                            plx_error *err) {
    plx_member *member = &members->at[index];
    plx_trainer_options own = *options;
    own.threads = members->threads_each;
    own.unguarded = true; /* weights that have diverged are simply never the best */
    member->training = view_of(set, rows.training, rows.n_training);
    member->held_out = rows.validation ? view_of(rows.validation, NULL, rows.validation->rows.count)
                                       : view_of(set, rows.held_out, rows.n_held_out);
    plx_trainer_extras extras = {&members->plan, groups, &member->training};
    return plx_trainer_create_with(&member->trainer, &member->net, &own, &extras, err);
}

static size_t owner_of(const plx_members *members, size_t index) {
    return index % plx_cluster_size(members->cluster);
}

static bool has_time_left(void *context, const plx_progress *progress) {
    const plx_member *member = context;
    return progress->learned * member->net.n_links < ROUND_WORK;
}

static plx_status learn_some(plx_member *member, plx_error *err) {
    plx_trainer *trainer = member->trainer;
    plx_run_options run = {.struct_size = sizeof run, .progress = has_time_left, .context = member};
    PLX_TRY(plx_trainer_run(trainer, &member->training, &run, err));
    member->learned = trainer->progress.learned;
    member->loss = trainer->progress.loss;
    if (trainer->at.position || !member->held_out.rows.count) return PLX_OK;
    return plx_trainer_test(trainer, &member->held_out, &member->held_out_loss, err);
}

static void run_member(void *context, size_t task, size_t worker) {
    const plx_members *members = context;
    size_t index = task * plx_cluster_size(members->cluster) + plx_cluster_rank(members->cluster);
    (void)worker;
    if (index < members->count && members->at[index].trainer->at.epoch == members->epoch)
        members->at[index].failure.status =
            learn_some(&members->at[index], &members->at[index].failure);
}

plx_status plx_members_learn(plx_members *members, double *share_done, plx_error *err) {
    const plx_cluster *cluster = members->cluster;
    for (size_t i = 0; i < members->count; i++) members->at[i].learned = 0;
    plx_parallel_for(members->pool, plx_ceil_div(members->count, plx_cluster_size(cluster)),
                     run_member, members);
    plx_status status = PLX_OK;
    for (size_t i = 0; i < members->count && status == PLX_OK; i++) {
        const plx_error *failure = &members->at[i].failure;
        if (failure->status) status = plx_fail(err, failure->status, "%s", failure->message);
    }
    PLX_TRY(plx_cluster_agree(cluster, status, err));
    *share_done = 1;
    for (size_t i = 0; i < members->count; i++) {
        plx_member *member = &members->at[i];
        const plx_checkpoint *at = &member->trainer->at;
        double share =
            at->epoch > members->epoch ? 1 : (double)at->position / (double)plx_max(at->count, 1);
        double news[] = {member->loss, member->held_out_loss, (double)member->learned, share};
        if (plx_cluster_size(cluster) > 1)
            cluster->transport->broadcast(&cluster->all, news, sizeof news, owner_of(members, i));
        member->loss = news[0];
        member->held_out_loss = news[1];
        member->learned = (uint64_t)news[2];
        *share_done = fmin(*share_done, news[3]);
    }
    members->epoch += *share_done == 1;
    return PLX_OK;
}

void plx_member_keep(plx_member *member, double loss) {
    plx_params_copy(&member->best, &member->net.weights);
    member->best_loss = loss;
}

plx_status plx_members_gather(plx_members *members, plx_error *err) {
    const plx_cluster *cluster = members->cluster;
    if (plx_cluster_size(cluster) == 1) return PLX_OK;
    size_t n_words = plx_member_words(members->at);
    uint32_t *words = plx_calloc(n_words, sizeof *words);
    plx_status status = plx_cluster_agree(cluster, words ? PLX_OK : plx_fail_memory(err), err);
    for (size_t i = 0; status == PLX_OK && i < members->count; i++) {
        bool is_own = owner_of(members, i) == plx_cluster_rank(cluster);
        if (is_own) status = plx_member_save(&members->at[i], words, err);
        cluster->transport->broadcast(&cluster->all, words, n_words * sizeof *words,
                                      owner_of(members, i));
        if (!is_own) status = plx_member_load(&members->at[i], words, members->epoch, err);
        status = plx_cluster_agree(cluster, status, err);
    }
    free(words);
    return status;
}

plx_status plx_member_predict(plx_member *member, float *outputs, plx_error *err) {
    const plx_rows *rows = &member->held_out.rows;
    size_t n_inputs = rows->n_inputs, n_outputs = member->net.n_outputs;
    size_t n_dense = plx_dense_width(rows);
    plx_net best = member->net;
    plx_runner *runner = NULL;
    plx_runner_options on_cpu = {.struct_size = sizeof on_cpu, .threads = 1};
    best.weights = member->best;
    float *inputs = plx_calloc(PREDICTED_ROWS, (n_inputs + n_outputs) * sizeof *inputs);
    if (!inputs) return plx_fail_memory(err);
    float *results = inputs + PREDICTED_ROWS * n_inputs;
    plx_status status = plx_runner_create(&runner, &best, &on_cpu, err);
    for (size_t first = 0; status == PLX_OK && first < rows->count; first += PREDICTED_ROWS) {
        size_t count = plx_min(PREDICTED_ROWS, rows->count - first);
        memset(inputs, 0, count * n_inputs * sizeof *inputs);
        for (size_t i = 0; i < count; i++) {
            size_t row = plx_row_at(rows, first + i);
            float *x = inputs + i * n_inputs;
            for (size_t c = 0; c < n_dense; c++) x[c] = plx_row_input(rows, row, c);
            if (!rows->sparse) continue;
            for (size_t n = rows->sparse->starts[row]; n < rows->sparse->starts[row + 1]; n++)
                x[n_dense + rows->sparse->columns[n]] += plx_sparse_value(rows->sparse, n);
        }
        status = plx_runner_run(runner, inputs, count, results, err);
        for (size_t i = 0; i < count; i++)
            memcpy(outputs + plx_row_at(rows, first + i) * n_outputs, results + i * n_outputs,
                   n_outputs * sizeof *outputs);
    }
    plx_runner_destroy(runner);
    free(inputs);
    return status;
}
