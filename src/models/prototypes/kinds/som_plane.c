/* A map's first weights, from the principal components of a sample. Power iteration needs no
 * covariance matrix, and a start need not be exact. */
#include "math/philox.h"
#include "models/prototypes/kinds/som.h"

enum { MOST_ROWS = 500, ITERATIONS = 25 };

/* Leaves the axis as long as the rows' deviation along it, and takes it out of the rows. */
static void take_axis(const plx_nearest_kernels *k, float *rows, size_t count, size_t width,
                      plx_random *random, float *axis, float *next) {
    double variance = 0;
    for (size_t i = 0; i < width; i++) axis[i] = plx_random_signed(random);
    for (int step = 0; step < ITERATIONS; step++) {
        memset(next, 0, width * sizeof *next);
        for (const float *x = rows; x < rows + count * width; x += width)
            k->add_scaled(next, k->pair[PLX_PRODUCT](x, axis, width), x, width);
        plx_normalise(memcpy(axis, next, width * sizeof *axis), width);
    }
    for (float *x = rows; x < rows + count * width; x += width) {
        float along = k->pair[PLX_PRODUCT](x, axis, width);
        variance += (double)along * along / (double)count;
        k->add_scaled(x, -along, axis, width);
    }
    for (size_t i = 0; i < width; i++) axis[i] *= (float)sqrt(variance);
}

static float from_minus_one_to_one(size_t place, size_t count) {
    return count > 1 ? 2 * (float)place / (float)(count - 1) - 1 : 0;
}

plx_status plx_som_span_plane(plx_work *w, plx_error *err) {
    plx_codebook *book = &w->contest.layers.book;
    plx_grid grid = plx_grid_of(w->p);
    plx_samples filled = w->samples;
    plx_random random = plx_random_start(0, PLX_DRAW_PROTOTYPES, 2);
    size_t width = book->width, count = plx_min(filled.count, MOST_ROWS);
    PLX_TRY(plx_work_reserve(w, (count + 3) * width + filled.n_outputs, err));
    float *rows = w->scratch.at, *mean = rows + count * width, *axes = mean + width,
          *x = w->contest.x;
    filled.gaps = NULL;
    for (size_t r = 0; r < count; r++) {
        plx_samples_fetch(&filled, r * filled.count / count, 1, rows + r * width, axes + 2 * width);
        plx_clear_flags(w->model->pipeline, rows + r * width);
        book->kernels->add_scaled(mean, 1 / (float)count, rows + r * width, width);
    }
    for (size_t r = 0; r < count; r++) book->kernels->add_scaled(rows + r * width, -1, mean, width);
    for (size_t a = 0; a < 2; a++)
        take_axis(book->kernels, rows, count, width, &random, axes + a * width, x);
    bool is_tall = grid.height > grid.width;
    for (size_t j = 0; j < book->count; j++) {
        memcpy(x, mean, width * sizeof *x);
        book->kernels->add_scaled(x, from_minus_one_to_one(j % grid.width, grid.width),
                                  axes + is_tall * width, width);
        book->kernels->add_scaled(x, from_minus_one_to_one(j / grid.width, grid.height),
                                  axes + !is_tall * width, width);
        plx_codebook_set(book, j, x);
    }
    return PLX_OK;
}
