/* Holding out rows for validation. */
#ifndef PLX_MODELS_SPLIT_H
#define PLX_MODELS_SPLIT_H

#include "data/pipeline.h"

typedef struct plx_split {
    uint32_t *training, *held_out; /* rising; both lie in one allocation, that of `training` */
    size_t n_training, n_held_out;
} plx_split;

/* Deals out binding->rows by the seed. Each class gives its share, and keeps a row to learn from.
 */
plx_status plx_split_rows(plx_split *split, const plx_binding *binding, double share, uint64_t seed,
                          plx_error *err);

/* Gives each of binding->rows its fold, in an array by row of the table. The folds are even in size
 * and in each class. */
plx_status plx_split_folds(uint16_t *folds, const plx_binding *binding, size_t n_folds,
                           uint64_t seed, plx_error *err);

/* This many folds, or as many as there are rows or groups. */
static inline size_t plx_feasible_folds(const plx_binding *binding, size_t n_folds) {
    return plx_min(n_folds, binding->grouped ? plx_max(binding->n_groups, 2) : binding->n_rows);
}

/* group_split.c: what the two do if the pipeline has a group column. */
plx_status plx_split_groups(plx_split *split, const plx_binding *binding, double share,
                            uint64_t seed, plx_error *err);
plx_status plx_split_groups_into_folds(uint16_t *folds, const plx_binding *binding, size_t n_folds,
                                       uint64_t seed, plx_error *err);

#endif
