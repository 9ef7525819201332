/* Optimisation by simulated annealing: a Hopfield net with noise that fades. */
#ifndef PLEXA_ANNEAL_H
#define PLEXA_ANNEAL_H

#include "plexa/edges.h"

/* Sums run over the edges. Where both ends of one are the same node, it is the term w x. */
typedef enum plx_problem {
    PLX_MAX_CUT = 0, /* x is 0 or 1; the greatest sum of w over the edges whose ends differ */
    PLX_QUBO = 1,    /* x is 0 or 1; the least sum of w x_source x_target */
    PLX_ISING = 2    /* x is -1 or 1; the least sum of w x_source x_target */
} plx_problem;

typedef struct plx_anneal_options {
    size_t struct_size;
    plx_problem problem;
    size_t restarts; /* the default is 64 */
    uint64_t sweeps; /* over all nodes, in each restart; the default is 1000 */
    /* The first and last temperature, in the units of the sum. The defaults suit the weights. */
    double hot, cold;
    uint64_t seed;
    int64_t threads; /* the default is PLX_ALL_CORES */
} plx_anneal_options;

typedef struct plx_anneal_result {
    size_t struct_size;
    double best, mean;       /* of the sums that the restarts ended with */
    size_t restarts, n_best; /* how many there were, and how many of them found the best */
    double hot, cold;
    const char *device; /* such as "cpu (avx2)" */
} plx_anneal_result;

/* Puts the best x that it finds, a value for each node, in `solution`. No single change improves on
 * it. The names are not read. The caller sets result->struct_size, or passes NULL. */
PLX_API plx_status plx_anneal(const plx_edges *problem, const plx_anneal_options *options,
                              int8_t *solution, plx_anneal_result *result, plx_error *err);

#endif
