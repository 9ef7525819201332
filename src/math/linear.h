/* The few LAPACK calls. Matrices are in double, row by row. */
#ifndef PLX_MATH_LINEAR_H
#define PLX_MATH_LINEAR_H

#include "plexa/base.h"

/* The `count` largest eigenvalues of a symmetric n x n matrix, falling, and their unit vectors as
 * the rows of a count x n matrix, each with its largest element positive. It reads the upper
 * triangle, and spends the whole matrix. */
plx_status plx_largest_eigenpairs(size_t n, double *matrix, size_t count, double *values,
                                  double *vectors, plx_error *err);

/* Solves A x = b for each of the `count` rows b of `sides`, in place. A is symmetric, is read from
 * its upper triangle and is spent. PLX_ERR_DATA means that it is not positive definite. */
plx_status plx_solve_positive(size_t n, double *matrix, size_t count, double *sides,
                              plx_error *err);
/* The same for any symmetric A, whose rows lie `stride` apart. */
plx_status plx_solve_symmetric(size_t n, double *matrix, size_t stride, size_t count, double *sides,
                               plx_error *err);

#endif
