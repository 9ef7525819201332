/* Which rows each member of a bag holds out, and a finished bag's members apart. */
#ifndef PLX_MODELS_TABULAR_FOLDS_H
#define PLX_MODELS_TABULAR_FOLDS_H

#include "models/model.h"

#define PLX_NO_FOLD UINT16_MAX

/* Member m holds out fold m % count. */
typedef struct plx_folds {
    uint16_t *of_row; /* by row of the table */
    size_t count;
} plx_folds;

/* `share` is what all members hold out together: 0 for folds, and negative for nothing. */
plx_status plx_deal_folds(plx_folds *folds, const plx_binding *binding, double share,
                          size_t n_members, uint64_t seed, plx_error *err);

/* The members of a model that has held out folds and has never learned from them; else 0. */
size_t plx_count_folded_members(const plx_model *model);

/* A copy of such a model's net that answers by those members alone which hold out the fold. */
plx_status plx_fold_net(plx_net **out, const plx_model *model, size_t fold, size_t n_folds,
                        plx_error *err);

#endif
