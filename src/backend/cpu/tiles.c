/* Starting a tile, and cutting a stage into strips. */
#include "backend/cpu/cpu.h"

enum { CACHE_LINE = 64, FEWEST_ROWS_AHEAD = 4, LEAST_WORK_AHEAD = 2048 };

plx_tile plx_tile_start(plx_cpu *cpu, size_t lane, plx_pool *pool, size_t n_rows,
                        const plx_objective *learning) {
    plx_workspace *space = &cpu->lanes[lane];
    plx_tile tile = {
        .cpu = cpu, .space = space, .pool = pool, .n_rows = n_rows, .values = space->values};
    if (learning) {
        tile.slopes = space->slopes, tile.deltas = space->deltas;
        tile.flat_spot = learning->flat_spot;
    }
    return tile;
}

void plx_clear_stage(const plx_cpu *cpu, const plx_stage *stage, float *rows, size_t first,
                     size_t end) {
    for (size_t i = first; i < end; i++)
        memset(rows + i * cpu->stride + stage->slot, 0, plx_padded(stage->count) * sizeof *rows);
}

static void wish_for(plx_workspace *space, const void *start, size_t bytes) {
    const void **end = space->wishes.end;
    size_t room = (size_t)(space->wish_list + PLX_MOST_WISHES - end);
    size_t count = plx_min(plx_ceil_div(bytes, CACHE_LINE), room);
    for (size_t i = 0; i < count; i++) end[i] = (const char *)start + i * CACHE_LINE;
    space->wishes.end += count;
}

/* A row that is not next to the last may end in one more line than its size suggests. */
static void wish_for_rows(plx_workspace *space, const plx_rows *rows, size_t first, size_t count,
                          const void *array, size_t stride, size_t width) {
    const char *bytes = array;
    if (!rows->order && stride == width) {
        wish_for(space, bytes + (rows->first + first) * stride, count * stride);
        return;
    }
    for (size_t i = first; i < first + count; i++) {
        const char *row = bytes + plx_row_at(rows, i) * stride;
        wish_for(space, row, width);
        wish_for(space, row + width - 1, 1);
    }
}

void plx_tile_look_ahead(const plx_tile *tile, const plx_rows *rows, const float *outputs) {
    plx_workspace *space = tile->space;
    size_t answer = tile->cpu->plan.head.count * sizeof(float),
           cell = rows->floats ? sizeof(float) : 1;
    space->wishes = (plx_wishes){space->wish_list, space->wish_list};
    if (rows->count < FEWEST_ROWS_AHEAD || tile->cpu->plan.work < LEAST_WORK_AHEAD) return;
    if (tile->cpu->plan.work <= 4 * rows->n_inputs) return; /* no product could fetch them */
    if (outputs) wish_for(space, outputs, rows->count * answer);
    if (rows->targets) wish_for_rows(space, rows, 0, rows->count, rows->targets, answer, answer);
    wish_for_rows(space, rows, rows->count, plx_min(rows->count, rows->beyond),
                  rows->floats ? (const void *)rows->floats : rows->bytes,
                  rows->input_stride * cell, rows->n_inputs * cell);
}

typedef struct strips {
    plx_cpu *cpu;
    size_t n_panels, count;
    plx_strip_fn run;
    const void *job;
} strips;

static void run_strip(void *context, size_t task, size_t lane) {
    const strips *all = context;
    size_t first = all->n_panels * task / all->count, end = all->n_panels * (task + 1) / all->count;
    all->run(all->job, first, end - first, &all->cpu->lanes[lane]);
}

void plx_for_strips(const plx_tile *tile, size_t n_panels, size_t work, plx_strip_fn run,
                    const void *job) {
    if (tile->pool && work >= PLX_WORTH_SHARING) {
        size_t count = plx_round_up(plx_ceil_div(n_panels, PLX_STRIP), plx_pool_lanes(tile->pool));
        strips all = {tile->cpu, n_panels, plx_min(count, n_panels), run, job};
        plx_parallel_for(tile->pool, all.count, run_strip, &all);
        return;
    }
    for (size_t first = 0, width; first < n_panels; first += width) {
        size_t left = n_panels - first;
        width = left == PLX_STRIP + 1 ? PLX_STRIP - 1 : plx_min(left, PLX_STRIP);
        run(job, first, width, tile->space);
    }
}
