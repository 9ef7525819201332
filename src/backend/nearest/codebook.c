#include "backend/nearest/codebook.h"

#include "kernels/cpu/net.h"

enum { PANELS_A_TASK = 3, LEAST_WORK_TO_SHARE = 2000000 };
#define MAX_CELLS 2000000000u

static plx_status resize(plx_codebook *book, size_t count, plx_error *err) {
    if (plx_padded(count) > MAX_CELLS / plx_max(plx_padded(book->width), 1))
        return plx_fail(err, PLX_ERR_LIMIT, "%zu prototypes of %zu inputs are over %u weights",
                        count, book->width, MAX_CELLS);
    if (!plx_floats_resize(&book->panels, plx_padded(count) * plx_padded(book->width)))
        return plx_fail_memory(err);
    book->count = count;
    return PLX_OK;
}

plx_status plx_nearest_kernels_pick(const plx_nearest_kernels **kernels, plx_error *err) {
    const plx_kernels *best;
    PLX_TRY(plx_kernels_pick(&best, err));
    *kernels = PLX_ISA_PICK(plx_nearest_kernels, best->level);
    return PLX_OK;
}

plx_status plx_codebook_start(plx_codebook *book, size_t count, size_t width, plx_error *err) {
    PLX_TRY(plx_nearest_kernels_pick(&book->kernels, err));
    book->panels.count = book->count = 0, book->width = width;
    return resize(book, count, err);
}

plx_status plx_codebook_append(plx_codebook *book, const float *prototype, plx_error *err) {
    PLX_TRY(resize(book, book->count + 1, err));
    plx_codebook_set(book, book->count - 1, prototype);
    return PLX_OK;
}

void plx_codebook_free(plx_codebook *book) {
    plx_floats_free(&book->panels);
    *book = (plx_codebook){0};
}

void plx_codebook_get(const plx_codebook *book, size_t unit, float *prototype) {
    const float *w = plx_codebook_cell(book, unit, 0);
    for (size_t i = 0; i < book->width; i++) prototype[i] = w[i * PLX_PANEL];
}

void plx_codebook_set(plx_codebook *book, size_t unit, const float *prototype) {
    float *w = plx_codebook_cell(book, unit, 0);
    for (size_t i = 0; i < book->width; i++) w[i * PLX_PANEL] = prototype[i];
}

typedef struct shared_job {
    const plx_codebook *book;
    plx_comparison all;
    size_t panels_a_task;
    void (*compare)(const plx_comparison *comparison); /* NULL for a blend */
    const float *keep;
} shared_job;

static void run_part(void *context, size_t task, size_t lane) {
    (void)lane;
    const shared_job *job = context;
    size_t first = task * job->panels_a_task, unit = first * PLX_PANEL;
    plx_comparison part = job->all;
    part.panels = plx_codebook_cell(job->book, unit, 0);
    part.n_panels = plx_min(job->panels_a_task, part.n_panels - first);
    part.table += unit;
    if (job->compare)
        job->compare(&part);
    else
        job->book->kernels->blend(&part, job->keep ? job->keep + unit : NULL);
}

static void share_out(shared_job job, const float *rows, size_t count, float *table,
                      plx_pool *pool) {
    const plx_codebook *book = job.book;
    size_t stride = plx_padded(book->count), n_panels = stride / PLX_PANEL;
    if (!n_panels) return;
    if (count * stride * book->width < LEAST_WORK_TO_SHARE) pool = NULL;
    job.all = (plx_comparison){NULL, n_panels, book->width, rows, count, table, stride};
    job.panels_a_task = pool ? PANELS_A_TASK : n_panels;
    plx_parallel_for(pool, plx_ceil_div(n_panels, job.panels_a_task), run_part, &job);
}

void plx_codebook_compare(const plx_codebook *book, plx_score score, const float *rows,
                          size_t count, float *table, plx_pool *pool) {
    share_out((shared_job){.book = book, .compare = book->kernels->compare[score]}, rows, count,
              table, pool);
}

void plx_codebook_blend(plx_codebook *book, const float *keep, const float *rows, size_t count,
                        const float *table, plx_pool *pool) {
    share_out((shared_job){.book = book, .keep = keep}, rows, count, (float *)table, pool);
}

static void measure_around_missing(const plx_codebook *book, const float *x,
                                   float *restrict table) {
    for (size_t first = 0; first < book->count; first += PLX_PANEL) {
        const float *w = plx_codebook_cell(book, first, 0);
        float sums[PLX_PANEL] = {0};
        for (size_t i = 0; i < book->width; i++, w += PLX_PANEL)
            if (!isnan(x[i]))
                for (size_t j = 0; j < PLX_PANEL; j++) sums[j] += (w[j] - x[i]) * (w[j] - x[i]);
        memcpy(table + first, sums, sizeof sums);
    }
}

size_t plx_codebook_rank(const plx_codebook *book, plx_score score, const float *row,
                         float *table) {
    size_t padded = plx_padded(book->count);
    if (score == PLX_DISTANCE && plx_has_missing(row, book->width))
        measure_around_missing(book, row, table);
    else
        plx_codebook_compare(book, score, row, 1, table, NULL);
    for (size_t j = 0; score == PLX_PRODUCT && j < book->count; j++) table[j] = -table[j];
    for (size_t j = book->count; j < padded; j++) table[j] = NAN;
    return book->kernels->least(table, padded);
}

static void normalise(float *x, size_t width, size_t stride) {
    double sum = 0;
    for (size_t i = 0; i < width; i++) sum += (double)x[i * stride] * x[i * stride];
    double factor = sum > 0 ? 1 / sqrt(sum) : 1;
    for (size_t i = 0; i < width; i++) x[i * stride] = (float)(x[i * stride] * factor);
}

void plx_codebook_pull(plx_codebook *book, size_t unit, const float *x, float share,
                       bool normalises) {
    float *w = plx_codebook_cell(book, unit, 0);
    for (size_t i = 0; i < book->width; i++)
        if (!isnan(x[i])) w[i * PLX_PANEL] += share * (x[i] - w[i * PLX_PANEL]);
    if (normalises) normalise(w, book->width, PLX_PANEL);
}

void plx_normalise(float *x, size_t width) { normalise(x, width, 1); }

bool plx_has_missing(const float *x, size_t width) {
    int found = 0;
    for (size_t i = 0; i < width; i++) found |= isnan(x[i]);
    return found;
}
