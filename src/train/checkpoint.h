/* What a trainer must carry through a file to go on exactly, besides its options. To restore one,
 * create a trainer with the saved options and fill in its checkpoint. */
#ifndef PLX_TRAIN_CHECKPOINT_H
#define PLX_TRAIN_CHECKPOINT_H

#include "graph/params.h"
#include "math/steps.h"
#include "plexa/trainer.h"

enum { PLX_MAX_SCALARS = 12, PLX_MAX_SAVED_STATES = 21 };

/* What `spare` holds. */
typedef enum plx_spare {
    PLX_SPARE_NONE = 0,
    PLX_SPARE_BEST = 1,  /* the best weights so far; the net has the latest */
    PLX_SPARE_LATEST = 2 /* the latest weights, to go on from; the net has the best */
} plx_spare;

/* Any double here may be NaN or infinite. */
typedef struct plx_checkpoint {
    uint64_t epoch, steps;
    uint64_t position, count;    /* in the epoch under way: patterns done, of how many */
    double loss_sum, weight_sum; /* over those */
    double untrained_loss, best_loss;
    double mark; /* the loss at the last progress, which `patience` counts from */
    uint64_t best_epoch, mark_epoch;
    uint64_t judge; /* a fingerprint of the patterns that best_loss was measured on */
    double scalars[PLX_MAX_SCALARS]; /* the rule's state that belongs to no one weight */

    size_t n_states; /* set by the rule */
    plx_params states[PLX_MAX_SAVED_STATES];
    plx_spare spare_holds;
    plx_params spare; /* empty for PLX_SPARE_NONE; give it its shape with plx_params_fit */

    plx_curve_point *curve; /* `epoch` points; grow it with plx_reserve */
    size_t curve_capacity;
} plx_checkpoint;

/* The trainer's own, with `states` and any `spare` in the shape of the net's weights. It may be
 * read between runs and in a progress callback, and written before the trainer's first run. */
plx_status plx_trainer_checkpoint(plx_trainer *trainer, plx_checkpoint **out, plx_error *err);

#endif
