#include "backend/nearest/on_gpu.h"

#include "core/error.h"
#include "kernels/gpu/exact_sum.h"

/* A map's launch has one group, and must not keep a card that drives a display for long. */
enum { WORD = sizeof(float), WINDOW_FLOATS = 1 << 21, MAP_WORK = 1 << 27, MAP_ROW_COST = 1 << 15 };

static plx_offset put_book(plx_gpu *gpu, const plx_codebook *book) {
    return plx_gpu_put(gpu, book->panels.at, book->panels.count * WORD);
}

/* False if the source has stopped, or the device has failed. */
static bool send_rows(plx_gpu *gpu, plx_offset to, plx_row_source rows, size_t first, size_t count,
                      size_t width) {
    float *room = plx_gpu_stage(gpu, count * width * WORD);
    if (!room || !rows.fill(rows.context, first, count, room)) return false;
    plx_gpu_send(gpu, to, count * width * WORD);
    return true;
}

static void launch(plx_gpu *gpu, const char *name, size_t n_groups, const void *job, size_t bytes) {
    plx_gpu_launch(gpu, plx_gpu_find(gpu, "prototypes", name), n_groups, job, bytes);
}

plx_status plx_gpu_learn_map(plx_gpu *gpu, plx_codebook *book, plx_grid grid, plx_row_source rows,
                             double *loss, plx_error *err) {
    size_t width = book->width + 2;
    size_t window = plx_min(plx_ceil_div(MAP_WORK, book->panels.count + MAP_ROW_COST),
                            plx_ceil_div(WINDOW_FLOATS, width));
    float *returned = plx_calloc(window, width * WORD);
    if (!returned) return plx_fail_memory(err);
    plx_map_job job = {.panels = put_book(gpu, book), .grid = grid, .width = (uint32_t)book->width};
    job.rows = plx_gpu_alloc(gpu, window * width);
    for (size_t first = 0; first < rows.count; first += window) {
        job.count = (uint32_t)plx_min(window, rows.count - first);
        if (!send_rows(gpu, job.rows, rows, first, job.count, width)) break;
        launch(gpu, "learn_map", 1, &job, sizeof job);
        plx_gpu_read(gpu, job.rows, returned, job.count * width * WORD, NULL);
        for (size_t i = 0; i < job.count; i++) *loss += returned[i * width + book->width];
    }
    free(returned);
    plx_gpu_release(gpu, job.rows);
    plx_gpu_release(gpu, job.panels);
    return plx_gpu_read(gpu, job.panels, book->panels.at, book->panels.count * WORD, err);
}

static plx_basis_job start_bases(plx_gpu *gpu, plx_bases bases, size_t n_targets, size_t window) {
    size_t n_units = bases.book->count, n_columns = n_units + 1 + n_targets;
    plx_basis_job job = {.panels = put_book(gpu, bases.book),
                         .width = (uint32_t)bases.book->width,
                         .n_units = (uint32_t)n_units,
                         .n_columns = (uint32_t)n_columns};
    job.biases = plx_gpu_put(gpu, bases.biases, n_units * WORD);
    job.acts = plx_gpu_put(gpu, bases.acts, n_units * WORD);
    job.rows = plx_gpu_alloc(gpu, window * (job.width + n_targets));
    job.table = plx_gpu_alloc(gpu, window * n_columns);
    return job;
}

static void end_bases(plx_gpu *gpu, const plx_basis_job *job) {
    plx_offset all[] = {job->panels, job->biases, job->acts, job->rows, job->table, job->products};
    for (size_t i = 0; i < PLX_COUNT_OF(all); i++) plx_gpu_release(gpu, all[i]);
}

static void fill_table(plx_gpu *gpu, const plx_basis_job *job) {
    launch(gpu, "fill_table", plx_ceil_div((size_t)job->count * job->n_columns, PLX_GROUP), job,
           sizeof *job);
}

plx_status plx_gpu_basis_values(plx_gpu *gpu, plx_bases bases, const float *rows, size_t count,
                                float *table, plx_error *err) {
    plx_basis_job job = start_bases(gpu, bases, 0, count);
    job.count = (uint32_t)count;
    plx_gpu_write(gpu, job.rows, rows, count * job.width * WORD);
    fill_table(gpu, &job);
    plx_status status = plx_gpu_read(gpu, job.table, table, count * job.n_columns * WORD, err);
    end_bases(gpu, &job);
    return status;
}

plx_status plx_gpu_normal_equations(plx_gpu *gpu, plx_bases bases, plx_row_source rows,
                                    size_t n_targets, double *normal, plx_error *err) {
    _Static_assert(sizeof(plx_gpu_sum) == sizeof(double), "a sum turns into a double in its place");
    size_t order = bases.book->count + 1, n_columns = order + n_targets,
           width = bases.book->width + n_targets;
    size_t window = plx_min(plx_ceil_div(WINDOW_FLOATS, n_columns + width), rows.count);
    size_t across = plx_ceil_div(n_columns, PLX_PRODUCTS_TILE);
    plx_basis_job job = start_bases(gpu, bases, n_targets, window);
    job.products = plx_gpu_alloc(gpu, 2 * n_columns * n_columns);
    for (size_t first = 0; first < rows.count; first += window) {
        job.count = (uint32_t)plx_min(window, rows.count - first);
        if (!send_rows(gpu, job.rows, rows, first, job.count, width)) break;
        fill_table(gpu, &job);
        launch(gpu, "add_products", plx_ceil_div(order, PLX_PRODUCTS_TILE) * across, &job,
               sizeof job);
    }
    plx_status status =
        plx_gpu_read(gpu, job.products, normal, order * n_columns * sizeof *normal, err);
    for (size_t i = 0; i < order * n_columns; i++) {
        plx_gpu_sum pair;
        memcpy(&pair, &normal[i], sizeof pair);
        normal[i] = (double)pair.sum + pair.error;
    }
    end_bases(gpu, &job);
    return status;
}
