/* The distance kernels of each instruction set, at ragged sizes. */
#include <math.h>

#include "backend/nearest/search.h"
#include "math/philox.h"
#include "support/check.h"
#include "support/nearest.h"

static const char *const isas[] = {"portable", "neon", "avx2", "avx512"};
static const size_t shapes[][3] = {{1, 1, 1}, {2, 3, 9}, {16, 16, 8}, {49, 17, 43}, {113, 70, 251}};

static double term(plx_score score, double x, double w) {
    return score == PLX_PRODUCT    ? x * w
           : score == PLX_DISTANCE ? (x - w) * (x - w)
                                   : fmax(w - x, 0);
}

static void check_kernels(size_t n_units, size_t width, size_t count) {
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, n_units);
    plx_codebook book = {0};
    plx_arena arena = {0};
    size_t stride = plx_padded(n_units);
    float *w = plx_arena_alloc(&arena, n_units * width, 4),
          *x = plx_arena_alloc(&arena, count * width, 4);
    float *table = plx_arena_alloc(&arena, count * stride, 4),
          *keep = plx_arena_alloc(&arena, stride, 4);
    assert_ok(plx_codebook_start(&book, n_units, width, &err));
    for (size_t i = 0; i < n_units * width; i++)
        w[i] = i / width + 1 == n_units && i >= width ? w[i % width] : plx_random_signed(&random);
    for (size_t i = 0; i < count * width; i++) x[i] = plx_random_signed(&random);
    for (size_t j = 0; j < n_units; j++)
        plx_codebook_set(&book, j, w + j * width), keep[j] = plx_random_signed(&random);
    for (plx_score score = 0; score < PLX_N_SCORES; score++) {
        plx_codebook_compare(&book, score, x, count, table, NULL);
        for (size_t at = 0; at < count * n_units; at++) {
            size_t r = at / n_units, j = at % n_units;
            double sum = 0;
            for (size_t i = 0; i < width; i++)
                sum += term(score, x[r * width + i], w[j * width + i]);
            assert_near(table[r * stride + j], sum, 1e-5);
            assert_near(book.kernels->pair[score](x + r * width, w + j * width, width), sum, 1e-5);
            assert_true(table[r * stride] == table[r * stride + n_units - 1]);
        }
    }
    for (size_t i = 0; i < count * stride; i++) table[i] = plx_random_signed(&random);
    plx_codebook_blend(&book, keep, x, count, table, NULL);
    for (size_t at = 0; at < n_units * width; at++) {
        size_t j = at / width, i = at % width;
        double sum = (double)keep[j] * w[at];
        for (size_t r = 0; r < count; r++) sum += (double)table[r * stride + j] * x[r * width + i];
        assert_near(*plx_codebook_cell(&book, j, i), sum, 2e-5);
    }
    plx_codebook_free(&book);
    plx_arena_free(&arena);
}

static void kernels_and_search_match_plain_sums(void **state) {
    (void)state;
    for (size_t i = 0; i < PLX_COUNT_OF(isas); i++)
        for (size_t s = 0; s < PLX_COUNT_OF(shapes); s++) {
            setenv("PLEXA_ISA", isas[i], 1);
            check_kernels(shapes[s][0], shapes[s][1], shapes[s][2]);
            check_search("cpu", shapes[s][0], shapes[s][1], shapes[s][2], 0);
            check_search("cpu", shapes[s][0], shapes[s][1], shapes[s][2], 10000);
            check_search("reference", shapes[s][0], shapes[s][1], shapes[s][2], 0);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernels_and_search_match_plain_sums)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
