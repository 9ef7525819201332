/* A synchronous step on the CPU has two rounds. The first makes partial sums: a bundle's columns,
 * pieces of single links, and the whole sums of units that are more than a weighted sum. Its tasks
 * have about as many links each, and a hub's pieces spread over many. The second adds each unit's
 * partial sums in a fixed order, and activates the units by groups with one function. */
#ifndef PLX_DYNAMICS_PLAN_H
#define PLX_DYNAMICS_PLAN_H

#include "dynamics/simulation.h"
#include "kernels/cpu/slices.h"

enum { PLX_GROUP_UNITS = 1024 };

typedef struct plx_sum_task {
    enum { PLX_SUM_PANELS, PLX_SUM_SLICES, PLX_SUM_CSR } kind;
    size_t first, count, bundle;
    float *sums;
} plx_sum_task;

typedef struct plx_unit_group {
    size_t first, count;
} plx_unit_group;

typedef struct plx_step_plan {
    plx_sum_task *tasks;
    plx_unit_group *groups;
    size_t n_tasks, n_groups;
    bool is_large;
    plx_slice *slices;
    float **bundle_inputs; /* each bundle's sources' outputs */
    float *sums;
    /* By place in the groups. Unit i adds the sums at parts[part_starts[i]] and after. */
    plx_csr_unit *units;
    float *biases;
    uint32_t *part_starts, *parts;
} plx_step_plan;

#endif
