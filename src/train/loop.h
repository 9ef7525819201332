/* The one training loop. It counts epochs, keeps the curve, picks the best epoch, decides when to
 * stop, reports progress and takes interruptions. A family of models gives it a learner. */
#ifndef PLX_TRAIN_LOOP_H
#define PLX_TRAIN_LOOP_H

#include "runtime/float_mode.h"
#include "train/checkpoint.h"

typedef struct plx_epoch_end {
    bool is_reached;
    bool is_final;                /* more epochs would change nothing */
    double loss, validation_loss; /* the second is NaN without validation rows */
} plx_epoch_end;

typedef struct plx_learner {
    /* Learns from at->position on, and calls plx_loop_report between windows of rows. It returns
     * at the epoch's end, or sooner. */
    plx_status (*learn)(void *self, plx_epoch_end *end, plx_error *err);
    /* The epoch that has just ended is the best so far. NULL if the last one always counts. */
    plx_status (*keep_best)(void *self, double loss, plx_error *err);
    /* Brings what the callback may read up to date, and catches up with what it has changed. */
    plx_status (*publish)(void *self, plx_error *err);
    plx_status (*follow)(void *self, plx_error *err); /* may be NULL */
    bool needs_callback;                              /* without one, it publishes nothing */
} plx_learner;

typedef struct plx_loop {
    const plx_learner *learner;
    void *self;
    plx_checkpoint *at;
    plx_outcome *outcome;
    const plx_progress *progress; /* as `publish` leaves it */
    uint64_t last_epoch;
    plx_run_options run; /* for its callback, goal, patience and improvement */
    const plx_cluster *cluster;
    bool is_between_epochs;
    plx_float_mode callers_mode;
} plx_loop;

/* Runs while the outcome is PLX_RUNNING. Denormals must be flushed. */
plx_status plx_loop_run(plx_loop *loop, plx_error *err);
/* It may set the outcome to PLX_INTERRUPTED, on all ranks alike. */
plx_status plx_loop_report(plx_loop *loop, plx_error *err);

#endif
