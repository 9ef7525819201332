#include "train/members.h"

#include "core/error.h"
#include "train/packing.h"

/* Links times rows. Progress is told, and a stop is heard, only between rounds. */
#define ROUND_WORK ((uint64_t)1 << 28)
enum { PREDICTED_ROWS = 1024 };

plx_status plx_members_open(plx_members *members, const plx_net *shape, size_t count,
                            const plx_team *team, const plx_cluster *cluster, plx_error *err) {
    *members = (plx_members){.team = *team, .cluster = cluster};
    members->at = plx_arena_alloc(&members->owned, count, sizeof *members->at);
    while (!members->owned.failed && members->count < count) {
        plx_member *member = &members->at[members->count++];
        member->net = *shape;
        member->net.weights = (plx_params){0};
        member->loss = member->held_out_loss = member->best_loss = NAN;
        member->team = *team;
        member->team.pool = plx_pool_proxy(team->pool, &members->owned);
        if (!plx_params_clone(&member->net.weights, &shape->weights) ||
            !plx_params_clone(&member->best, &shape->weights))
            return plx_fail_memory(err);
    }
    return members->owned.failed ? plx_fail_memory(err) : PLX_OK;
}

void plx_members_close(plx_members *members) {
    for (size_t i = members->count; i--;) {
        plx_trainer_destroy(members->at[i].trainer);
        plx_params_free(&members->at[i].net.weights);
        plx_params_free(&members->at[i].best);
    }
    plx_plan_free(&members->plan);
    plx_arena_free(&members->owned);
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
    own.unguarded = true; /* weights that have diverged are simply never the best */
    member->training = view_of(set, rows.training, rows.n_training);
    member->held_out = rows.validation ? (plx_patterns){.rows = rows.validation->rows}
                                       : view_of(set, rows.held_out, rows.n_held_out);
    plx_trainer_extras extras = {.team = &member->team,
                                 .shared_plan = &members->plan,
                                 .groups = groups,
                                 .prefers_tf32 = members->prefers_tf32,
                                 .patterns = &member->training};
    return plx_trainer_create_with(&member->trainer, &member->net, &own, &extras, err);
}

static size_t owner_of(const plx_members *members, size_t index) {
    return index % plx_cluster_size(members->cluster);
}

static plx_status first_failure(const plx_members *members, plx_error *err) {
    for (const plx_member *m = members->at; m < members->at + members->count; m++)
        if (m->failure.status) return plx_fail(err, m->failure.status, "%s", m->failure.message);
    return PLX_OK;
}

static bool has_time_left(void *context, const plx_progress *progress) {
    const plx_member *member = context;
    const plx_trainer *trainer = member->trainer;
    size_t links = member->net.n_links;
    /* A row touches few of the links that it gathers from; a step touches all. */
    if (trainer->n_sparse)
        links = plx_min(links, trainer->backend->plan->work +
                                   PLX_STEP_COST * links / trainer->options.batch);
    return progress->learned * links / plx_max(trainer->backend->pace, 1) < ROUND_WORK;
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

static void run_member(void *context, size_t task, size_t worker, const plx_team *own) {
    const plx_members *members = context;
    size_t index = task * plx_cluster_size(members->cluster) + plx_cluster_rank(members->cluster);
    plx_member *member = &members->at[index];
    (void)worker;
    if (member->trainer->at.epoch != members->epoch) return;
    plx_pool_route(member->team.pool, own->pool);
    member->failure.status = learn_some(member, &member->failure);
    plx_pool_route(member->team.pool, members->team.pool);
}

enum { LOSS, HELD_OUT_LOSS, LEARNED, SHARE, N_FIGURES };

plx_status plx_members_learn(plx_members *members, double *share_done, plx_error *err) {
    const plx_cluster *cluster = members->cluster;
    size_t n_ranks = plx_cluster_size(cluster), rank = plx_cluster_rank(cluster);
    for (size_t i = 0; i < members->count; i++) members->at[i].learned = 0;
    plx_team_run(&members->team, (members->count + n_ranks - 1 - rank) / n_ranks,
                 (plx_team_job){.run = run_member, .context = members});
    PLX_TRY(plx_cluster_agree(cluster, first_failure(members, err), err));
    *share_done = 1;
    for (size_t i = 0; i < members->count; i++) {
        plx_member *member = &members->at[i];
        const plx_checkpoint *at = &member->trainer->at;
        double figures[N_FIGURES] = {
            member->loss, member->held_out_loss, (double)member->learned,
            at->epoch > members->epoch ? 1 : (double)at->position / (double)plx_max(at->count, 1)};
        if (n_ranks > 1)
            cluster->transport->broadcast(&cluster->all, figures, sizeof figures,
                                          owner_of(members, i));
        member->loss = figures[LOSS];
        member->held_out_loss = figures[HELD_OUT_LOSS];
        member->learned = (uint64_t)figures[LEARNED];
        *share_done = fmin(*share_done, figures[SHARE]);
    }
    members->epoch += *share_done == 1;
    return PLX_OK;
}

void plx_member_keep(plx_member *member, double loss) {
    if (member->trainer)
        plx_trainer_copy_weights(member->trainer, &member->best);
    else
        plx_params_copy(&member->best, &member->net.weights);
    member->best_loss = loss;
}

size_t plx_member_words(const plx_member *member) {
    return plx_packed_words(&member->best, member->trainer->at.n_states);
}

plx_status plx_member_save(plx_member *member, uint32_t *words, plx_error *err) {
    plx_packed state = {.weights = &member->net.weights,
                        .best = &member->best,
                        .extras = {member->loss, member->held_out_loss, member->best_loss}};
    PLX_TRY(plx_trainer_checkpoint(member->trainer, &state.at, err));
    plx_pack(&state, words);
    return PLX_OK;
}

plx_status plx_member_load(plx_member *member, const uint32_t *words, uint64_t epoch,
                           plx_error *err) {
    plx_packed state = {.weights = &member->net.weights, .best = &member->best};
    PLX_TRY(plx_trainer_checkpoint(member->trainer, &state.at, err));
    PLX_TRY(plx_unpack(&state, words, plx_member_words(member), err));
    plx_checkpoint *at = state.at;
    member->loss = state.extras[0];
    member->held_out_loss = state.extras[1];
    member->best_loss = state.extras[2];
    member->net.weights_version++;
    at->saved_kind = PLX_SAVED_NONE;
    if (at->epoch - epoch <= 1 && (!at->position || at->count == member->training.rows.count))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_FORMAT, "a member's state does not suit its rows");
}

static plx_status fetch_weights(plx_members *members, plx_error *err) {
    for (plx_member *m = members->at; m < members->at + members->count; m++) {
        plx_trainer_store(m->trainer);
        PLX_TRY(plx_trainer_check_device(m->trainer, PLX_OK, err));
    }
    return PLX_OK;
}

plx_status plx_members_gather(plx_members *members, plx_error *err) {
    const plx_cluster *cluster = members->cluster;
    plx_status status = fetch_weights(members, err);
    if (plx_cluster_size(cluster) == 1) return status;
    size_t n_words = plx_member_words(members->at);
    uint32_t *words = plx_calloc(n_words, sizeof *words);
    status = plx_cluster_agree(cluster, words ? status : plx_fail_memory(err), err);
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

/* The rows' inputs as a back end takes them for inference. */
typedef struct block {
    float *inputs, *values;
    uint64_t *starts;
    uint32_t *columns;
} block;

static void fill_block(const plx_rows *rows, const block *to) {
    const plx_sparse_rows *sparse = rows->sparse;
    size_t n_dense = plx_dense_width(rows), n_entries = 0;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = plx_row_at(rows, i);
        for (size_t c = 0; c < n_dense; c++)
            to->inputs[i * n_dense + c] = plx_row_input(rows, row, c);
        if (!sparse) continue;
        for (size_t n = sparse->starts[row]; n < sparse->starts[row + 1]; n++, n_entries++) {
            to->columns[n_entries] = sparse->columns[n];
            to->values[n_entries] = plx_sparse_value(sparse, n);
        }
        to->starts[i + 1] = n_entries;
    }
}

static plx_status infer_rows(plx_backend *cpu, const plx_rows *rows, float *outputs,
                             plx_arena *arena, plx_error *err) {
    size_t max_entries = 0;
    for (size_t i = 0; rows->sparse && i < rows->count; i++) {
        const uint64_t *start = rows->sparse->starts + plx_row_at(rows, i);
        max_entries = plx_max(max_entries, start[1] - start[0]);
    }
    block room = {plx_arena_alloc(arena, PREDICTED_ROWS, plx_dense_width(rows) * sizeof(float)),
                  plx_arena_alloc(arena, PREDICTED_ROWS, max_entries * sizeof(float)),
                  plx_arena_alloc(arena, PREDICTED_ROWS + 1, sizeof(uint64_t)),
                  plx_arena_alloc(arena, PREDICTED_ROWS, max_entries * sizeof(uint32_t))};
    if (arena->failed) return plx_fail_memory(err);
    plx_sparse_rows sparse = {plx_sparse_width(rows->sparse), room.starts, room.columns,
                              room.values};
    plx_float_mode callers = plx_flush_denormals();
    for (size_t first = 0; first < rows->count; first += PREDICTED_ROWS) {
        plx_rows some = plx_rows_slice(rows, first, plx_min(PREDICTED_ROWS, rows->count - first));
        fill_block(&some, &room);
        cpu->ops->infer(cpu, room.inputs, rows->sparse ? &sparse : NULL, some.count,
                        outputs + first * rows->n_outputs);
    }
    plx_float_mode_set(callers);
    return PLX_OK;
}

plx_status plx_member_predict(const plx_member *member, const plx_rows *rows, float *outputs,
                              plx_error *err) {
    plx_net best = member->net;
    plx_backend *cpu;
    plx_arena arena = {0};
    best.weights = member->best;
    plx_backend_setup setup = {
        .net = &best, .pool = member->team.pool, .n_sparse = plx_sparse_width(rows->sparse)};
    PLX_TRY(plx_backend_create(&cpu, NULL, &setup, err));
    plx_status status = infer_rows(cpu, rows, outputs, &arena, err);
    plx_arena_free(&arena);
    plx_backend_destroy(cpu);
    return status;
}

typedef struct member_job {
    plx_members *members;
    plx_member_fn run;
    void *context;
} member_job;

static void run_each(void *context, size_t index, size_t worker, plx_pool *branch) {
    const member_job *job = context;
    plx_member *member = &job->members->at[index];
    (void)worker;
    plx_pool_route(member->team.pool, branch);
    member->failure.status = job->run(job->context, index, &member->failure);
    plx_pool_route(member->team.pool, job->members->team.pool);
}

plx_status plx_members_each(plx_members *members, plx_member_fn run, void *context,
                            plx_error *err) {
    member_job job = {members, run, context};
    plx_parallel_nest(members->team.pool, members->count,
                      (plx_nested_job){.run = run_each, .context = &job});
    return first_failure(members, err);
}
