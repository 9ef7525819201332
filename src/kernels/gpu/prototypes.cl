#include "kernels/gpu/prelude.h"

#include "kernels/gpu/exact_sum.h"
#include "kernels/gpu/product.h"
#include "kernels/gpu/prototypes.h"
#include "math/activations.h"

PLX_INLINE GLOBAL float *cells_of(GLOBAL float *panels, uint32_t width, uint32_t unit) {
    return panels + unit / 16 * 16 * padded(width) + unit % 16;
}

/* Squared, over the cells that are not NaN. */
PLX_INLINE float distance_of(const GLOBAL float *cells, const GLOBAL float *x, uint32_t width) {
    float sum = 0;
    for (uint32_t i = 0; i < width; i++) {
        float gap = isnan(x[i]) ? 0 : x[i] - cells[16 * i];
        sum += gap * gap;
    }
    return sum;
}

/* Kohonen's rule. Each row needs the moves of the one before, so one group takes them in turn. An
 * item owns every 256th unit. */
KERNEL(learn_map, plx_map_job) {
    LOCAL_ARRAY float distances[PLX_GROUP];
    LOCAL_ARRAY uint32_t units[PLX_GROUP];
    plx_grid grid = job.grid;
    uint32_t n_units = grid.width * grid.height;
    for (uint32_t row = 0; row < job.count; row++) {
        GLOBAL float *x = arena + job.rows + row * (job.width + 2);
        float rate = x[job.width], radius = x[job.width + 1], min = INFINITY;
        uint32_t winner = 0;
        for (uint32_t u = ITEM; u < n_units; u += PLX_GROUP) {
            float distance = distance_of(cells_of(arena + job.panels, job.width, u), x, job.width);
            winner = distance < min ? u : winner;
            min = fminf(min, distance);
        }
        distances[ITEM] = min;
        units[ITEM] = winner;
        for (uint32_t span = PLX_GROUP / 16; span; span /= 16) {
            BARRIER();
            for (uint32_t i = ITEM + span; ITEM < span && i < 16 * span; i += span) {
                if (!(distances[i] < min || (distances[i] == min && units[i] < winner))) continue;
                distances[ITEM] = min = distances[i];
                units[ITEM] = winner = units[i];
            }
        }
        BARRIER();
        winner = units[0];
        if (!ITEM) x[job.width] = sqrtf(min);
        for (uint32_t u = ITEM; u < n_units; u += PLX_GROUP) {
            GLOBAL float *cells = cells_of(arena + job.panels, job.width, u);
            float dx = plx_grid_across(grid, winner, u % grid.width, u / grid.width);
            float dy = plx_grid_down(grid, winner, u / grid.width);
            float share = rate * expf(-0.5f * (dx * dx + dy * dy) / (radius * radius));
            for (uint32_t i = 0; share > 0 && i < job.width; i++)
                if (!isnan(x[i])) cells[16 * i] += share * (x[i] - cells[16 * i]);
        }
        BARRIER();
    }
}

/* An item for each cell of the table. */
KERNEL(fill_table, plx_basis_job) {
    uint32_t cell = GROUP * PLX_GROUP + ITEM, row = cell / job.n_columns, u = cell % job.n_columns;
    if (row >= job.count) return;
    const GLOBAL float *x = arena + job.rows + row * (job.width + job.n_columns - job.n_units - 1);
    float derivative;
    arena[job.table + cell] =
        u > job.n_units ? x[job.width + u - job.n_units - 1]
        : u == job.n_units
            ? 1
            : plx_act_apply((plx_act)AT(uint32_t, job.acts)[u],
                            distance_of(cells_of(arena + job.panels, job.width, u), x, job.width),
                            arena[job.biases + u], &derivative);
}

/* An item for each product on or above the diagonal. The equations are ill-conditioned, so each
 * term keeps the error of its rounding too. */
KERNEL(add_products, plx_basis_job) {
    uint32_t across = (job.n_columns + PLX_PRODUCTS_TILE - 1) / PLX_PRODUCTS_TILE;
    uint32_t i = GROUP / across * PLX_PRODUCTS_TILE + ITEM / PLX_PRODUCTS_TILE;
    uint32_t j = GROUP % across * PLX_PRODUCTS_TILE + ITEM % PLX_PRODUCTS_TILE;
    if (j < i || j >= job.n_columns) return;
    GLOBAL plx_gpu_sum *place = AT(plx_gpu_sum, job.products) + (uint64_t)i * job.n_columns + j;
    plx_gpu_sum total = *place;
    for (uint32_t row = 0; row < job.count; row++) {
        const GLOBAL float *cells = arena + job.table + row * job.n_columns;
        /* A plain product could be fused into the sum that follows. */
        float product = fmaf(cells[i], cells[j], 0.0f);
        total = add_exactly(total, product);
        total.error += fmaf(cells[i], cells[j], -product);
    }
    plx_gpu_sum tidy = {total.sum, 0};
    *place = add_exactly(tidy, total.error);
}
