/* What a trainer must carry through a file to resume exactly, besides its options. To restore one,
 * create a trainer with the saved options and fill in its checkpoint. */
#ifndef PLX_TRAIN_CHECKPOINT_H
#define PLX_TRAIN_CHECKPOINT_H

#include "graph/params.h"
#include "math/steps.h"
#include "plexa/trainer.h"

enum { PLX_MAX_SCALARS = 12, PLX_MAX_SAVED_STATES = 21 };

/* What `saved` holds. */
typedef enum plx_saved_weights {
    PLX_SAVED_NONE = 0,
    PLX_SAVED_BEST = 1,  /* the best weights so far; the net has the latest */
    PLX_SAVED_LATEST = 2 /* the latest weights, to resume from; the net has the best */
} plx_saved_weights;

/* Any double here may be NaN or infinite. */
typedef struct plx_checkpoint {
    uint64_t epoch, steps;
    uint64_t position, count;    /* in the epoch under way: patterns done, of how many */
    double loss_sum, weight_sum; /* over those */
    double untrained_loss, best_loss;
    double mark; /* the loss at the last progress, which `patience` counts from */
    uint64_t best_epoch, mark_epoch;
    uint64_t loss_fingerprint; /* a fingerprint of the patterns that best_loss was measured on */
    double scalars[PLX_MAX_SCALARS]; /* the rule's state that belongs to no one weight */

    size_t n_states; /* set by the rule */
    plx_params states[PLX_MAX_SAVED_STATES];
    plx_saved_weights saved_kind;
    plx_params saved; /* empty for PLX_SAVED_NONE; give it its shape with plx_params_fit */

    plx_curve_point *curve; /* `epoch` points; grow it with plx_reserve */
    size_t curve_capacity;
} plx_checkpoint;

/* The trainer's own, with `states` and any `saved` in the shape of the net's weights. It may be
 * read between runs and in a progress callback, and written before the trainer's first run. */
plx_status plx_trainer_checkpoint(plx_trainer *trainer, plx_checkpoint **out, plx_error *err);

#endif
