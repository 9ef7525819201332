#include "backend/gpu/group.h"

#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

enum { WORD = 4, JOB_WORDS = sizeof(plx_gpu_job) / WORD, SUM_WORDS = sizeof(plx_gpu_sum) / WORD };

typedef struct held_array {
    const void *array;
    size_t bytes, n_users;
    plx_offset copy;
} held_array;

struct plx_gpu_group {
    plx_gpu *gpu;
    const char *device;
    bool is_shared;
    pthread_mutex_t lock;
    pthread_cond_t has_started;
    size_t n_threads, n_waiting;
    plx_gpu_queue *waiting;
    plx_offset packet; /* the queues' sums, then their jobs, then their words */
    size_t packet_words;
    plx_gpu_sum *sums;
    size_t sums_capacity, n_queues;
    held_array *held;
    size_t n_held, held_capacity;
};

plx_status plx_gpu_group_open(plx_gpu_group **out, const char *device, bool is_shared,
                              plx_error *err) {
    plx_gpu_group *group = plx_calloc(1, sizeof *group);
    *out = NULL;
    if (!group) return plx_fail_memory(err);
    *group = (plx_gpu_group){.device = device,
                             .is_shared = is_shared,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_started = PTHREAD_COND_INITIALIZER};
    plx_status status = plx_gpu_open(&group->gpu, device, is_shared ? PLX_BUDDY : PLX_BUMP, err);
    if (status == PLX_OK)
        *out = group;
    else
        plx_gpu_group_close(group);
    return status;
}

void plx_gpu_group_close(plx_gpu_group *group) {
    if (!group) return;
    plx_gpu_close(group->gpu);
    free(group->sums);
    free(group->held);
    free(group);
}

const char *plx_gpu_group_device(const plx_gpu_group *group) { return group->device; }

const char *plx_gpu_group_name(const plx_gpu_group *group) {
    return plx_gpu_describe(group->gpu)->name;
}

plx_gpu *plx_gpu_group_lock(plx_gpu_group *group) {
    pthread_mutex_lock(&group->lock);
    return group->gpu;
}

void plx_gpu_group_unlock(plx_gpu_group *group) { pthread_mutex_unlock(&group->lock); }

plx_offset plx_gpu_group_hold(plx_gpu_group *group, const void *array, size_t bytes) {
    for (held_array *it = group->held; it < group->held + group->n_held; it++) {
        if (it->array != array || it->bytes < bytes) continue;
        it->n_users++;
        return it->copy;
    }
    if (!plx_reserve(&group->held, &group->held_capacity, group->n_held + 1)) return 0;
    plx_offset copy = plx_gpu_try_alloc(group->gpu, plx_ceil_div(bytes, WORD));
    if (!copy) return 0;
    plx_gpu_write(group->gpu, copy, array, bytes);
    group->held[group->n_held++] = (held_array){array, bytes, 1, copy};
    return copy;
}

void plx_gpu_group_drop(plx_gpu_group *group, plx_offset copy) {
    for (size_t i = 0; i < group->n_held; i++) {
        if (group->held[i].copy != copy || --group->held[i].n_users) continue;
        plx_gpu_release(group->gpu, copy);
        group->held[i] = group->held[--group->n_held];
        return;
    }
}

static size_t front_words(size_t n_queues, size_t n_jobs) {
    return plx_round_up(n_queues * SUM_WORDS + n_jobs * JOB_WORDS, 4);
}

/* A shared packet grows by doubling, since each new size means new pinned buffers. */
static void reserve_packet(plx_gpu_group *group, size_t n_words) {
    if (n_words <= group->packet_words) return;
    size_t size = group->is_shared ? plx_max(group->packet_words, PLX_GRAIN) : n_words;
    while (size < n_words) size *= 2;
    plx_gpu_release(group->gpu, group->packet);
    group->packet = plx_gpu_alloc(group->gpu, size);
    group->packet_words = size;
}

/* A lone net fills the staging buffer itself, and has its packet before any set is held. */
plx_status plx_gpu_queue_open(plx_gpu_queue *queue, plx_gpu_group *group, size_t max_requests,
                              size_t max_words, plx_error *err) {
    queue->capacity = max_requests;
    queue->max_words = max_words = plx_round_up(max_words, 4);
    queue->requests = plx_calloc(max_requests, sizeof *queue->requests);
    if (group->is_shared)
        queue->own_words = plx_calloc(max_words, WORD);
    else
        reserve_packet(group, front_words(1, max_requests) + max_words);
    bool has_memory = queue->requests && (queue->own_words || !group->is_shared) &&
                      plx_reserve(&group->sums, &group->sums_capacity, ++group->n_queues);
    return has_memory ? plx_gpu_status(group->gpu, err) : plx_fail_memory(err);
}

void plx_gpu_queue_free(plx_gpu_queue *queue) {
    free(queue->requests);
    free(queue->own_words);
}

uint32_t *plx_gpu_queue_extend(plx_gpu_queue *queue, plx_gpu_group *group, size_t n_words) {
    if (!queue->words) queue->words = queue->own_words;
    if (!queue->words) {
        uint32_t *room = plx_gpu_stage(group->gpu, group->packet_words * WORD);
        if (!room) return NULL;
        queue->words = room + front_words(1, queue->capacity);
    }
    uint32_t *added = queue->words + queue->n_words;
    queue->n_words += plx_round_up(n_words, 4);
    assert(queue->n_words <= queue->max_words);
    return added;
}

static size_t count_left(const plx_gpu_queue *queue) { return queue->count - queue->n_started; }

/* The queue with most left goes first, so that the others catch up with it at their end. */
static const plx_gpu_routine *next_routine(const plx_gpu_group *group) {
    const plx_gpu_queue *longest = NULL;
    for (const plx_gpu_queue *it = group->waiting; it; it = it->next)
        if (count_left(it) > (longest ? count_left(longest) : 0)) longest = it;
    return longest ? longest->requests[longest->n_started].routine : NULL;
}

/* Goes through the launches: with a table it fills that, and without one it makes them. */
static void merge(plx_gpu_group *group, plx_gpu_job *table) {
    plx_offset jobs_at = group->packet + group->n_waiting * SUM_WORDS;
    for (plx_gpu_queue *it = group->waiting; it; it = it->next) it->n_started = 0;
    for (const plx_gpu_routine *routine; (routine = next_routine(group));) {
        plx_gpu_kernel *kernel =
            table ? NULL : plx_gpu_find(group->gpu, routine->module, routine->name);
        plx_gpu_jobs jobs = {.at = jobs_at};
        plx_offset sum = group->packet;
        for (plx_gpu_queue *it = group->waiting; it; it = it->next, sum += SUM_WORDS) {
            if (!count_left(it) || it->requests[it->n_started].routine != routine) continue;
            plx_gpu_job job = it->requests[it->n_started++].job;
            job.batch = it->sum && !count_left(it) ? sum : group->packet + it->place + job.batch;
            if (table) *table++ = job;
            if (kernel && routine->is_alone)
                plx_gpu_launch(group->gpu, kernel, job.n_groups, &job, sizeof job);
            jobs.count++;
            jobs.n_groups = (uint32_t)plx_max(jobs.n_groups, job.n_groups);
        }
        if (kernel && !routine->is_alone)
            plx_gpu_launch(group->gpu, kernel, (size_t)jobs.count * jobs.n_groups, &jobs,
                           sizeof jobs);
        jobs_at += (size_t)jobs.count * JOB_WORDS;
    }
}

static void send_packet(plx_gpu_group *group) {
    size_t n_jobs = 0;
    for (plx_gpu_queue *it = group->waiting; it; it = it->next) n_jobs += it->capacity;
    size_t jobs_at = group->n_waiting * SUM_WORDS;
    size_t size = front_words(group->n_waiting, n_jobs);
    for (plx_gpu_queue *it = group->waiting; it; it = it->next) {
        it->place = size;
        size += it->n_words;
    }
    reserve_packet(group, size);
    uint32_t *room = group->is_shared || !group->waiting->words
                         ? plx_gpu_stage(group->gpu, group->packet_words * WORD)
                         : group->waiting->words - group->waiting->place;
    if (!room) return;
    memset(room, 0, group->waiting->place * WORD);
    for (plx_gpu_queue *it = group->waiting; group->is_shared && it; it = it->next)
        memcpy(room + it->place, it->own_words, it->n_words * WORD);
    merge(group, (plx_gpu_job *)(void *)(room + jobs_at));
    plx_gpu_send(group->gpu, group->packet, size * WORD);
}

static void start_waiting(plx_gpu_group *group) {
    bool wants_sums = false;
    send_packet(group);
    merge(group, NULL);
    plx_gpu_submit(group->gpu);
    for (plx_gpu_queue *it = group->waiting; it; it = it->next) wants_sums |= it->sum != NULL;
    bool has_sums =
        wants_sums && plx_gpu_read(group->gpu, group->packet, group->sums,
                                   group->n_waiting * sizeof *group->sums, NULL) == PLX_OK;
    size_t i = 0;
    for (plx_gpu_queue *it = group->waiting; it; it = it->next, i++) {
        if (it->sum) *it->sum = has_sums ? group->sums[i] : (plx_gpu_sum){0};
        it->count = it->n_words = 0;
        it->words = NULL;
        it->sum = NULL;
    }
    group->waiting = NULL;
    group->n_waiting = 0;
    pthread_cond_broadcast(&group->has_started);
}

void plx_gpu_queue_submit(plx_gpu_queue *queue, plx_gpu_group *group) {
    if (!queue->count && !queue->n_words) return;
    pthread_mutex_lock(&group->lock);
    queue->next = group->waiting;
    group->waiting = queue;
    if (++group->n_waiting >= group->n_threads) start_waiting(group);
    while (queue->count || queue->n_words) pthread_cond_wait(&group->has_started, &group->lock);
    pthread_mutex_unlock(&group->lock);
}

void plx_gpu_group_enter(plx_gpu_group *group, size_t n_threads) {
    pthread_mutex_lock(&group->lock);
    group->n_threads += n_threads;
    pthread_mutex_unlock(&group->lock);
}

void plx_gpu_group_leave(plx_gpu_group *group) {
    pthread_mutex_lock(&group->lock);
    if (group->n_waiting >= --group->n_threads && group->waiting) start_waiting(group);
    pthread_mutex_unlock(&group->lock);
}
