/* Members: nets of one shape that share a plan and one set of patterns. Each has its own weights,
 * rows, seed and settings. They learn in step, on threads and ranks, and no member's result
 * depends on how they were dealt out. */
#ifndef PLX_TRAIN_MEMBERS_H
#define PLX_TRAIN_MEMBERS_H

#include "data/patterns.h"
#include "train/trainer.h"

typedef struct plx_member {
    plx_net net; /* it borrows all but its weights */
    plx_params best;
    plx_patterns training, held_out; /* views of the shared set */
    plx_trainer *trainer;
    double loss, held_out_loss; /* the means of the last epoch */
    double best_loss;
    uint64_t learned; /* rows, in the round under way */
    plx_error failure;
} plx_member;

typedef struct plx_members {
    plx_member *at;
    size_t count;
    const plx_cluster *cluster;
    plx_pool *pool;
    int64_t threads_each;
    plx_plan plan;
    uint64_t epoch; /* under way */
} plx_members;

/* `shape` must outlive them, and each starts with its weights. Close them also after a failure. */
plx_status plx_members_open(plx_members *members, const plx_net *shape, size_t count,
                            int64_t threads, const plx_cluster *cluster, plx_error *err);
void plx_members_close(plx_members *members);

/* Gives a member its trainer, and its rows as places in the arrays of `set`, or for its `read`.
 * All of these are borrowed. */
typedef struct plx_member_rows {
    const uint32_t *training, *held_out;
    size_t n_training, n_held_out;
    const plx_patterns *validation; /* in place of the held-out rows; may be NULL */
} plx_member_rows;

plx_status plx_member_start(plx_members *members, size_t index, const plx_trainer_options *options,
                            plx_unit_groups groups, const plx_patterns *set, plx_member_rows rows,
                            plx_error *err);

/* Each member learns for some tens of milliseconds, or to the end of the epoch, where it measures
 * its held-out rows. *share_done is 1 once all are there, and the next call starts a new epoch. */
plx_status plx_members_learn(plx_members *members, double *share_done, plx_error *err);

/* Makes a member's latest weights its best. */
void plx_member_keep(plx_member *member, double loss);
/* Gives every rank all members' weights and states. */
plx_status plx_members_gather(plx_members *members, plx_error *err);

/* The outputs for a member's held-out rows, by its best weights, at those rows' places. */
plx_status plx_member_predict(plx_member *member, float *outputs, plx_error *err);

/* All that a member needs to resume exactly, as words. Loading trusts nothing. */
size_t plx_member_words(const plx_member *member);
plx_status plx_member_save(plx_member *member, uint32_t *words, plx_error *err);
plx_status plx_member_load(plx_member *member, const uint32_t *words, uint64_t epoch,
                           plx_error *err);

#endif
