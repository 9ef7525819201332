/* Response maps on the processor: each region is cut into tiles, which the threads share. */
#include "backend/scan/scan.h"
#include "core/error.h"
#include "kernels/cpu/net.h"
#include "kernels/cpu/scan.h"
#include "runtime/float_mode.h"
#include "runtime/pool.h"

enum { LEAST_SHARED_WORK = 2000000 }; /* multiply-adds */

typedef struct worker {
    _Alignas(64) plx_scan_room room;
    size_t region, first_tile; /* where its last tile was, from which it finds the next */
} worker;

typedef struct needs {
    size_t planes, widest, n_pixels;
} needs;

typedef struct cpu {
    plx_scanner base;
    const plx_scan_kernels *kernels;
    plx_pool *pool;
    needs met;
    worker *workers;
    plx_arena scratch;
    const plx_scan_frame *frame;
} cpu;

static size_t count_tiles(const plx_window_job *w) {
    return plx_ceil_div(w->width, PLX_TILE_WIDTH) * plx_ceil_div(w->height, PLX_TILE_HEIGHT);
}

static void scan_tile(void *context, size_t number, size_t worker_number) {
    const cpu *self = context;
    const plx_image *image = &self->frame->image;
    worker *own = &self->workers[worker_number];
    if (number < own->first_tile) own->region = own->first_tile = 0;
    plx_window_job w = plx_frame_window(self->frame, own->region);
    while (number >= own->first_tile + count_tiles(&w)) {
        own->first_tile += count_tiles(&w);
        w = plx_frame_window(self->frame, ++own->region);
    }
    size_t across = plx_ceil_div(w.width, PLX_TILE_WIDTH), within = number - own->first_tile;
    size_t x = within % across * PLX_TILE_WIDTH, y = within / across * PLX_TILE_HEIGHT;
    w.pixels += y * image->stride + x * plx_pixel_size(image->type);
    w.map += y * w.map_stride + x;
    w.width = plx_min(PLX_TILE_WIDTH, w.width - x);
    w.height = plx_min(PLX_TILE_HEIGHT, w.height - y);
    self->kernels->scan_tile(&w, image, &own->room);
}

static plx_status scan(plx_scanner *base, const plx_scan_frame *frame, plx_error *err) {
    (void)err;
    cpu *self = (cpu *)base;
    size_t n_tiles = 0;
    double work = 0;
    for (size_t r = 0; r < frame->count; r++) {
        plx_window_job w = plx_frame_window(frame, r);
        n_tiles += count_tiles(&w), work += (double)(w.width * w.height) * w.expert->folded->words;
    }
    for (size_t i = 0; i < plx_pool_workers(self->pool); i++)
        self->workers[i].region = self->workers[i].first_tile = 0;
    self->frame = frame;
    plx_float_mode callers = plx_flush_denormals();
    plx_parallel_for(work < LEAST_SHARED_WORK ? NULL : self->pool, n_tiles, scan_tile, self);
    plx_float_mode_set(callers);
    return PLX_OK;
}

static plx_status add(plx_scanner *base, plx_expert *expert, plx_error *err) {
    cpu *self = (cpu *)base;
    const plx_folded *e = expert->folded;
    needs all = {plx_max(self->met.planes, plx_planes_size(e)),
                 plx_max(self->met.widest, e->widest),
                 plx_max(self->met.n_pixels, e->layers[0].n_sources)};
    if (memcmp(&all, &self->met, sizeof all) == 0) return PLX_OK;
    plx_arena arena = {0};
    size_t n_workers = plx_pool_workers(self->pool);
    worker *workers = plx_arena_alloc(&arena, n_workers, sizeof *workers);
    uint32_t *strips = plx_arena_alloc(&arena, all.widest, sizeof *strips);
    for (size_t u = 0; strips && u < all.widest; u++) strips[u] = (uint32_t)(u * PLX_STRIP);
    for (size_t i = 0; workers && i < n_workers; i++)
        workers[i].room =
            (plx_scan_room){plx_arena_alloc(&arena, all.planes, sizeof(float)),
                            plx_arena_alloc(&arena, 2 * all.widest, PLX_STRIP * sizeof(float)),
                            plx_arena_alloc(&arena, all.n_pixels, sizeof(uint32_t)), strips};
    bool has_failed = arena.failed;
    plx_arena_free(has_failed ? &arena : &self->scratch);
    if (has_failed) return plx_fail_memory(err);
    self->scratch = arena, self->workers = workers, self->met = all;
    return PLX_OK;
}

static void destroy(plx_scanner *base) {
    cpu *self = (cpu *)base;
    plx_pool_destroy(self->pool);
    plx_arena_free(&self->scratch);
    free(self);
}

plx_status plx_scanner_on_cpu(plx_scanner **out, int64_t threads, plx_error *err) {
    const plx_kernels *kernels;
    PLX_TRY(plx_kernels_pick(&kernels, err));
    cpu *self = plx_calloc(1, sizeof *self);
    if (!self) return plx_fail_memory(err);
    self->base = (plx_scanner){.add = add, .scan = scan, .destroy = destroy};
    self->kernels = PLX_ISA_PICK(plx_scan_kernels, kernels->level);
    *out = &self->base;
    return plx_pool_create(&self->pool, threads ? threads : 1, err);
}
