/* Starting a tile, and cutting a stage into strips. */
#include "backend/cpu/cpu.h"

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
