#include <math.h>

#include "math/linear.h"
#include "support/check.h"

/* The second-difference matrix has the eigenvalues 2 - 2 cos(k pi / (n + 1)), with sine vectors. */
static void eigenpairs_match_their_closed_form(void **state) {
    (void)state;
    enum { N = 7, COUNT = 3 };
    double matrix[N * N] = {0}, values[COUNT], vectors[COUNT * N];
    for (int i = 0; i < N; i++) matrix[i * N + i] = 2;
    for (int i = 0; i + 1 < N; i++) matrix[i * N + i + 1] = -1;
    assert_int_equal(plx_largest_eigenpairs(N, matrix, COUNT, values, vectors, NULL), PLX_OK);
    for (int k = 0; k < COUNT; k++) {
        double angle = (N - k) * M_PI / (N + 1), overlap = 0;
        assert_true(fabs(values[k] - (2 - 2 * cos(angle))) < 1e-12);
        for (int i = 0; i < N; i++) overlap += vectors[k * N + i] * sin((i + 1) * angle) / 2;
        assert_true(fabs(fabs(overlap) - 1) < 1e-12);
    }
}

/* The covariance of n equally frequent categories, I / n - 1 / n^2, has the eigenvalue 1 / n for
 * every vector whose elements sum to 0. */
static void repeated_eigenvalues_get_orthonormal_vectors(void **state) {
    (void)state;
    enum { MAX = 64, COUNT = 3 };
    static double matrix[MAX * MAX], values[COUNT], vectors[COUNT * MAX];
    for (size_t trial = 0; trial < (MAX - COUNT) * COUNT; trial++) {
        size_t n = COUNT + 1 + trial / COUNT, count = 1 + trial % COUNT;
        for (size_t i = 0; i < n * n; i++)
            matrix[i] = (i % (n + 1) == 0) / (double)n - 1 / (double)(n * n);
        assert_int_equal(plx_largest_eigenpairs(n, matrix, count, values, vectors, NULL), PLX_OK);
        for (size_t k = 0; k < count * count; k++) {
            double sum = 0, product = 0;
            for (size_t i = 0; i < n; i++) {
                sum += vectors[k / count * n + i];
                product += vectors[k / count * n + i] * vectors[k % count * n + i];
            }
            assert_near(values[k / count], 1 / (double)n, 1e-12);
            assert_near(sum, 0, 1e-10);
            assert_near(product, k / count == k % count, 1e-10);
        }
    }
}

static void systems_are_solved_or_refused(void **state) {
    (void)state;
    double matrix[] = {4, 1, 0, 3}, sides[] = {6, 7, 4, 1}, singular[] = {1, 1, 0, 1};
    assert_int_equal(plx_solve_positive(2, matrix, 2, sides, NULL), PLX_OK);
    for (int i = 0; i < 4; i++) assert_true(fabs(sides[i] - (double[]){1, 2, 1, 0}[i]) < 1e-12);
    assert_int_equal(plx_solve_positive(2, singular, 1, sides, NULL), PLX_ERR_DATA);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eigenpairs_match_their_closed_form),
        cmocka_unit_test(repeated_eigenvalues_get_orthonormal_vectors),
        cmocka_unit_test(systems_are_solved_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
