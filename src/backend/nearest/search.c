#include "backend/nearest/search.h"

#include <math.h>
#include <string.h>

#include "backend/devices.h"
#include "backend/gpu/device.h"
#include "core/error.h"
#include "core/names.h"
#include "kernels/gpu/nearest.h"

/* A block's rows and scores stay in the second-level cache. */
enum { BLOCK_FLOATS = 40000, BLOCK_STEP = 40, MOST_BLOCK_ROWS = 240, LEAST_WORK = 2000000 };

enum { GPU_FLOATS = 1 << 23, MAX_GPU_ROWS = 16384 };

struct plx_search {
    plx_gpu *gpu; /* NULL on the processor */
    plx_nearest_job job;
    uint32_t *ranked; /* the device's two best for each row of a window */
    plx_pool *pool;
    bool is_reference; /* measure every distance */
    const plx_codebook *book;
    /* The prototypes less their mean, so that the product does not cancel far from the origin. */
    plx_codebook centred;
    plx_floats mean, offsets, plain, scratch;
    size_t block, worker_floats;
    const float *rows;
    size_t count;
    plx_winner *winners;
};

plx_status plx_search_create(plx_search **out, const char *name, plx_pool *pool, plx_error *err) {
    const plx_device *device;
    *out = NULL;
    PLX_TRY(plx_device_find_for("prototype models", name, &device, err));
    if (!(*out = plx_calloc(1, sizeof **out))) return plx_fail_memory(err);
    (*out)->pool = pool;
    (*out)->is_reference = device == &plx_device_reference;
    plx_status status = device->driver ? plx_gpu_open(&(*out)->gpu, name, PLX_BUDDY, err) : PLX_OK;
    if (status != PLX_OK) plx_search_destroy(*out), *out = NULL;
    return status;
}

void plx_search_destroy(plx_search *search) {
    if (!search) return;
    if (search->gpu) plx_gpu_close(search->gpu);
    free(search->ranked);
    plx_codebook_free(&search->centred);
    plx_floats_free(&search->mean);
    plx_floats_free(&search->offsets);
    plx_floats_free(&search->plain);
    plx_floats_free(&search->scratch);
    free(search);
}

plx_gpu *plx_search_gpu(const plx_search *search) { return search->gpu; }

static plx_status load_gpu(plx_search *s, plx_error *err) {
    const plx_codebook *book = &s->centred;
    const plx_offset old[] = {s->job.panels, s->job.offsets, s->job.mean, s->job.rows, s->job.best};
    size_t window = plx_search_window(s);
    for (size_t i = 0; i < PLX_COUNT_OF(old); i++)
        if (old[i]) plx_gpu_release(s->gpu, old[i]);
    s->job = (plx_nearest_job){.width = (uint32_t)book->width,
                               .depth = (uint32_t)plx_padded(book->width),
                               .n_panels = (uint32_t)plx_ceil_div(book->count, PLX_PANEL)};
    s->job.panels = plx_gpu_put(s->gpu, book->panels.at, book->panels.count * sizeof(float));
    s->job.offsets = plx_gpu_put(s->gpu, s->offsets.at, s->offsets.count * sizeof(float));
    s->job.mean = plx_gpu_put(s->gpu, s->mean.at, book->width * sizeof(float));
    s->job.rows = plx_gpu_alloc(s->gpu, window * book->width);
    s->job.best = plx_gpu_alloc(s->gpu, 2 * window);
    free(s->ranked);
    if (!(s->ranked = plx_calloc(window, 2 * sizeof *s->ranked))) return plx_fail_memory(err);
    return plx_gpu_status(s->gpu, err);
}

plx_status plx_search_load(plx_search *s, const plx_codebook *book, plx_error *err) {
    size_t width = book->width, padded = plx_padded(book->count);
    s->book = book;
    s->block = plx_min(plx_round_up(plx_ceil_div(BLOCK_FLOATS, width + padded), BLOCK_STEP),
                       MOST_BLOCK_ROWS);
    s->worker_floats = plx_padded(s->block * (padded + width + 1));
    s->mean.count = 0;
    PLX_TRY(plx_codebook_start(&s->centred, book->count, width, err));
    if (!plx_floats_resize(&s->mean, width) || !plx_floats_resize(&s->offsets, padded) ||
        !plx_floats_resize(&s->plain, book->count * width) ||
        !plx_floats_resize(&s->scratch, plx_pool_workers(s->pool) * s->worker_floats))
        return plx_fail_memory(err);
    for (size_t j = 0; j < book->count; j++) {
        plx_codebook_get(book, j, s->plain.at + j * width);
        book->kernels->add_scaled(s->mean.at, 1 / (float)book->count, s->plain.at + j * width,
                                  width);
    }
    for (size_t j = 0; j < book->count; j++) {
        s->offsets.at[j] =
            book->kernels->centre(s->scratch.at, s->plain.at + j * width, s->mean.at, width) / 2;
        plx_codebook_set(&s->centred, j, s->scratch.at);
    }
    for (size_t j = book->count; j < padded; j++) s->offsets.at[j] = NAN;
    return s->gpu ? load_gpu(s, err) : PLX_OK;
}

size_t plx_search_window(const plx_search *search) {
    size_t workers = plx_pool_workers(search->pool);
    if (search->gpu) return plx_min(plx_ceil_div(GPU_FLOATS, search->book->width), MAX_GPU_ROWS);
    return search->block * (workers > 1 ? 4 * workers : 1);
}

static float distance_to(const plx_search *s, const float *x, size_t unit) {
    size_t width = s->book->width;
    return s->book->kernels->pair[PLX_DISTANCE](x, s->plain.at + unit * width, width);
}

static plx_winner measure_all(const plx_search *s, const float *x, float *table) {
    size_t first = plx_codebook_rank(s->book, PLX_DISTANCE, x, table);
    float distance = plx_has_missing(x, s->book->width) ? table[first] : distance_to(s, x, first);
    table[first] = NAN;
    size_t second = s->book->kernels->least(table, plx_padded(s->book->count));
    return (plx_winner){(uint32_t)first, (uint32_t)second, distance};
}

/* Any other prototype ranked behind the second, so it is at most a rounding error nearer than that.
 * `length` is the squared length of the centred row; a gap makes it NaN. */
static plx_winner confirm(const plx_search *s, const float *x, size_t row, float length,
                          float *table) {
    uint32_t best[2];
    float lead = 0; /* in squared distance */
    if (s->gpu)
        memcpy(best, s->ranked + 2 * row, sizeof best);
    else
        lead =
            2 * s->book->kernels->two_least(table, s->offsets.at, plx_padded(s->book->count), best);
    float distance = distance_to(s, x, best[0]);
    if (s->gpu) lead = distance_to(s, x, best[1]) - distance;
    float size = length + 2 * (s->offsets.at[best[0]] + s->offsets.at[best[1]]);
    float rounding = 0x1p-22f * (4 + sqrtf((float)s->book->width)) * size;
    return lead > rounding ? (plx_winner){best[0], best[1], distance} : measure_all(s, x, table);
}

static void search_block(void *context, size_t task, size_t worker) {
    const plx_search *s = context;
    const plx_nearest_kernels *kernels = s->book->kernels;
    size_t width = s->book->width, padded = plx_padded(s->book->count), first = task * s->block;
    size_t count = plx_min(s->block, s->count - first);
    const float *rows = s->rows + first * width;
    plx_winner *winners = s->winners + first;
    float *table = s->scratch.at + worker * s->worker_floats, *centred = table + s->block * padded;
    float *lengths = centred + s->block * width;
    if (s->is_reference) {
        for (size_t r = 0; r < count; r++) winners[r] = measure_all(s, rows + r * width, table);
        return;
    }
    for (size_t r = 0; r < count; r++)
        lengths[r] = kernels->centre(centred + r * width, rows + r * width, s->mean.at, width);
    if (!s->gpu) plx_codebook_compare(&s->centred, PLX_PRODUCT, centred, count, table, NULL);
    for (size_t r = 0; r < count; r++)
        winners[r] = confirm(s, rows + r * width, first + r, lengths[r], table + r * padded);
}

static plx_status rank_on_gpu(plx_search *s, plx_error *err) {
    s->job.count = (uint32_t)s->count;
    plx_gpu_write(s->gpu, s->job.rows, s->rows, s->count * s->book->width * sizeof(float));
    plx_gpu_launch(s->gpu, plx_gpu_find(s->gpu, "nearest", "two_nearest"),
                   plx_ceil_div(s->count, PLX_NEAREST_ROWS), &s->job, sizeof s->job);
    return plx_gpu_read(s->gpu, s->job.best, s->ranked, 2 * s->count * sizeof *s->ranked, err);
}

plx_status plx_search_run(plx_search *s, const float *rows, size_t count, plx_winner *winners,
                          plx_error *err) {
    bool is_large = count * s->book->count * (s->book->width + PLX_PANEL) >= LEAST_WORK;
    size_t window = s->gpu ? plx_search_window(s) : count;
    for (size_t first = 0; first < count; first += window) {
        s->rows = rows + first * s->book->width, s->winners = winners + first;
        s->count = plx_min(window, count - first);
        if (s->gpu) PLX_TRY(rank_on_gpu(s, err));
        plx_parallel_for(is_large ? s->pool : NULL, plx_ceil_div(s->count, s->block), search_block,
                         s);
    }
    return PLX_OK;
}
