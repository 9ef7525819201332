/* The upper triangle by rows is LAPACK's lower triangle by columns, so nothing is transposed. */
#include "math/linear.h"

#include <dlfcn.h>
#include <lapacke.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

enum { MAX_ORDER = 46340 }; /* its square fits LAPACK's 32-bit indices */

/* OpenBLAS orders its sums by its thread count, which is one number for the whole process. So that
 * is 1 from the first call that enters to the last that leaves. */
static void count_caller(int change) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int n_callers, usual_threads;
    int (*get_threads)(void);
    void (*set_threads)(int);
    *(void **)&get_threads = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    *(void **)&set_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    if (!get_threads || !set_threads) return;
    pthread_mutex_lock(&lock);
    if (!n_callers) usual_threads = get_threads();
    n_callers += change;
    set_threads(n_callers ? 1 : usual_threads);
    pthread_mutex_unlock(&lock);
}

static plx_status check_order(size_t n, size_t count, plx_error *err) {
    if (n <= MAX_ORDER && count <= INT32_MAX / plx_max(n, 1)) return PLX_OK;
    return plx_fail(err, PLX_ERR_LIMIT, "a system of %zu unknowns; at most %d can be solved", n,
                    MAX_ORDER);
}

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b, *b = kept;
}

static void fix_sign(size_t n, double *vector) {
    size_t largest = 0;
    for (size_t i = 1; i < n; i++)
        if (fabs(vector[i]) > fabs(vector[largest])) largest = i;
    if (vector[largest] < 0)
        for (size_t i = 0; i < n; i++) vector[i] = -vector[i];
}

/* All are found. Asked for a range that cuts through equal eigenvalues, dsyevr may find too few, or
 * crash in dstebz. */
static lapack_int find_rising(size_t n, double *matrix, size_t count, double *rising,
                              double *vectors) {
    lapack_int order = (lapack_int)n;
    if (!rising) return LAPACK_WORK_MEMORY_ERROR;
    lapack_int info = LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', order, matrix, order, rising);
    memmove(rising, rising + n - count, count * sizeof *rising);
    memcpy(vectors, matrix + (n - count) * n, count * n * sizeof *vectors);
    return info;
}

plx_status plx_largest_eigenpairs(size_t n, double *matrix, size_t count, double *values,
                                  double *vectors, plx_error *err) {
    PLX_TRY(check_order(n, count, err));
    if (!count) return PLX_OK;
    plx_arena arena = {0};
    double *rising = plx_arena_alloc(&arena, n, sizeof *rising);
    count_caller(1);
    lapack_int info = find_rising(n, matrix, count, rising, vectors);
    count_caller(-1);
    for (size_t k = 0; !info && k < count; k++) values[k] = rising[count - 1 - k];
    plx_arena_free(&arena);
    if (info == LAPACK_WORK_MEMORY_ERROR) return plx_fail_memory(err);
    if (info) return plx_fail(err, PLX_ERR_DATA, "no eigenvectors were found (LAPACK %d)", info);
    for (size_t k = 0; k < count / 2; k++)
        for (size_t i = 0; i < n; i++) swap(&vectors[k * n + i], &vectors[(count - 1 - k) * n + i]);
    for (size_t k = 0; k < count; k++) fix_sign(n, vectors + k * n);
    return PLX_OK;
}

plx_status plx_solve_positive(size_t n, double *matrix, size_t count, double *sides,
                              plx_error *err) {
    PLX_TRY(check_order(n, count, err));
    lapack_int order = (lapack_int)n;
    if (!n) return PLX_OK;
    count_caller(1);
    lapack_int info =
        LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', order, (lapack_int)count, matrix, order, sides, order);
    count_caller(-1);
    return info ? plx_fail(err, PLX_ERR_DATA, "the system of equations is singular") : PLX_OK;
}

plx_status plx_solve_symmetric(size_t n, double *matrix, size_t stride, size_t count, double *sides,
                               plx_error *err) {
    PLX_TRY(check_order(n, count, err));
    lapack_int order = (lapack_int)n, *pivots = plx_calloc(n, sizeof *pivots);
    if (!pivots) return plx_fail_memory(err);
    count_caller(1);
    lapack_int info = LAPACKE_dsysv(LAPACK_COL_MAJOR, 'L', order, (lapack_int)count, matrix,
                                    (lapack_int)stride, pivots, sides, order);
    count_caller(-1);
    free(pivots);
    if (info == LAPACK_WORK_MEMORY_ERROR) return plx_fail_memory(err);
    return info ? plx_fail(err, PLX_ERR_DATA, "the system of equations is singular") : PLX_OK;
}
