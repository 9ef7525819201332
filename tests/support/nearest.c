#include "support/nearest.h"

#include <math.h>

#include "backend/nearest/search.h"
#include "math/philox.h"
#include "support/check.h"

static double distance(const plx_codebook *book, size_t unit, const float *x) {
    double sum = 0;
    for (size_t i = 0; i < book->width; i++)
        if (!isnan(x[i])) sum += pow((double)x[i] - *plx_codebook_cell(book, unit, i), 2);
    return sum;
}

void check_search(const char *device, size_t n_units, size_t width, size_t count, float offset) {
    plx_random random = plx_random_start(n_units, PLX_DRAW_CHECKS, width);
    plx_codebook book = {0};
    plx_arena arena = {0};
    plx_search *search;
    plx_pool *pool;
    float *rows = plx_arena_alloc(&arena, count * width, sizeof *rows);
    plx_winner *winners = plx_arena_alloc(&arena, count, sizeof *winners);
    assert_ok(plx_codebook_start(&book, n_units, width, &err));
    for (size_t i = 0; i < n_units * width; i++)
        *plx_codebook_cell(&book, i / width, i % width) = offset + plx_random_signed(&random);
    for (size_t i = 0; i < count * width; i++) rows[i] = offset + plx_random_signed(&random);
    plx_codebook_get(&book, 0, rows);
    plx_codebook_set(&book, n_units - 1, rows);
    if (count > 1) rows[width] = NAN;
    assert_ok(plx_pool_create(&pool, 2, &err));
    assert_ok(plx_search_create(&search, device, pool, &err));
    for (int load = 0; load < 2; load++) assert_ok(plx_search_load(search, &book, &err));
    assert_ok(plx_search_run(search, rows, count, winners, &err));
    assert_int_equal(winners[0].first, 0);
    for (size_t r = 0; r < count; r++) {
        const float *x = rows + r * width;
        double least = INFINITY, next = INFINITY;
        for (size_t j = 0; j < n_units; j++) {
            double d = distance(&book, j, x);
            next = fmin(next, fmax(least, d)), least = fmin(least, d);
        }
        assert_true(winners[r].first < plx_max(n_units - 1, 1) && winners[r].second < n_units);
        assert_near(distance(&book, winners[r].first, x), least, 1e-6);
        assert_near(winners[r].distance, least, 1e-5);
        if (n_units > 1) assert_near(distance(&book, winners[r].second, x), next, 1e-5);
    }
    plx_search_destroy(search);
    plx_pool_destroy(pool);
    plx_codebook_free(&book);
    plx_arena_free(&arena);
}
