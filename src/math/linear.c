/* The upper triangle by rows is LAPACK's lower triangle by columns, so nothing is transposed. */
#include "math/linear.h"

#include <lapacke.h>
#include <math.h>

#include "core/error.h"
#include "core/memory.h"

enum { MOST_ORDER = 46340 }; /* its square fits LAPACK's 32-bit indices */

static plx_status check_order(size_t n, size_t count, plx_error *err) {
    if (n <= MOST_ORDER && count <= INT32_MAX / plx_max(n, 1)) return PLX_OK;
    return plx_fail(err, PLX_ERR_LIMIT, "a system of %zu unknowns; at most %d can be solved", n,
                    MOST_ORDER);
}

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b, *b = kept;
}

static void settle_sign(size_t n, double *vector) {
    size_t largest = 0;
    for (size_t i = 1; i < n; i++)
        if (fabs(vector[i]) > fabs(vector[largest])) largest = i;
    if (vector[largest] < 0)
        for (size_t i = 0; i < n; i++) vector[i] = -vector[i];
}

plx_status plx_largest_eigenpairs(size_t n, double *matrix, size_t count, double *values,
                                  double *vectors, plx_error *err) {
    PLX_TRY(check_order(n, count, err));
    if (!count) return PLX_OK;
    plx_arena arena = {0};
    double *rising = plx_arena_alloc(&arena, n, sizeof *rising);
    lapack_int *support = plx_arena_alloc(&arena, 2 * n, sizeof *support);
    lapack_int order = (lapack_int)n, found = 0, info = LAPACK_WORK_MEMORY_ERROR;
    if (!arena.failed)
        info = LAPACKE_dsyevr(LAPACK_COL_MAJOR, 'V', 'I', 'L', order, matrix, order, 0, 0,
                              order - (lapack_int)count + 1, order, 0, &found, rising, vectors,
                              order, support);
    for (size_t k = 0; !info && k < count; k++) values[k] = rising[count - 1 - k];
    plx_arena_free(&arena);
    if (info == LAPACK_WORK_MEMORY_ERROR) return plx_fail_memory(err);
    if (info) return plx_fail(err, PLX_ERR_DATA, "no eigenvectors were found (LAPACK %d)", info);
    for (size_t k = 0; k < count / 2; k++)
        for (size_t i = 0; i < n; i++) swap(&vectors[k * n + i], &vectors[(count - 1 - k) * n + i]);
    for (size_t k = 0; k < count; k++) settle_sign(n, vectors + k * n);
    return PLX_OK;
}

plx_status plx_solve_positive(size_t n, double *matrix, size_t count, double *sides,
                              plx_error *err) {
    PLX_TRY(check_order(n, count, err));
    lapack_int order = (lapack_int)n;
    if (!n || !LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', order, (lapack_int)count, matrix, order, sides,
                             order))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_DATA, "the system of equations is singular");
}
