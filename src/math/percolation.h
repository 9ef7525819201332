/* Back-percolation (Jurik, 1991). Besides its delta d, each unit j gets a wanted change A_j, and
 * its weights then learn from A_j / (Q_j + 1) in place of d_j:
 *
 *     output k:  A = target - output
 *     hidden i:  A = slope * sum of m_ij w_ij A_j / N_j / (tiny + sum of m_ij)
 *
 * where m_ij = (2 w_ij d_j)^2, Q_j = tiny + sum of o_i^2, and N_j = Q_j + sum of |w_ij| over the
 * computed sources. Q covers only the links that learn, and frozen units j are left out of m. */
#ifndef PLX_MATH_PERCOLATION_H
#define PLX_MATH_PERCOLATION_H

#define PLX_PERCOLATION_TINY 1e-6f

/* What the readers of a unit send back to it: the sums of m w A / N and of m. */
static inline float plx_wanted_change(float derivative, float wanted, float mass) {
    return derivative * wanted / (PLX_PERCOLATION_TINY + mass);
}

/* What a unit makes of its own A: two factors for its sources' sums, by w^2 and by w^3, and the
 * signal that its weights learn from. */
typedef struct plx_percolated {
    float by_square, by_cube, signal;
} plx_percolated;

static inline plx_percolated plx_percolate(float delta, float change, float output_squares,
                                           float weight_sizes) {
    float q = PLX_PERCOLATION_TINY + output_squares, by_square = 4 * delta * delta;
    return (plx_percolated){by_square, by_square * change / (q + weight_sizes), change / (q + 1)};
}

#endif
