/* Members: nets of one shape that share a plan and one set of patterns. Each has its own weights,
 * rows, seed and settings. They learn in step, on a team and on ranks, and no member's result
 * depends on how they were dealt out. */
#ifndef PLX_TRAIN_MEMBERS_H
#define PLX_TRAIN_MEMBERS_H

#include "data/patterns.h"
#include "train/trainer.h"

enum { PLX_STEP_COST = 12 }; /* a weight's step takes as long as this many rows through it */

/* Its two sets of weights are up to date after plx_members_gather. */
typedef struct plx_member {
    plx_net net; /* it borrows all but its weights */
    plx_params best;
    plx_patterns training, held_out; /* views of the shared set */
    plx_team team;                   /* its own view */
    plx_trainer *trainer;
    double loss, held_out_loss; /* the means of the last epoch */
    double best_loss;
    uint64_t learned; /* rows, in the round under way */
    plx_error failure;
} plx_member;

typedef struct plx_members {
    plx_member *at;
    size_t count;
    plx_team team;
    const plx_cluster *cluster;
    plx_plan plan;
    uint64_t epoch; /* under way */
    bool prefers_tf32;
    plx_arena owned;
} plx_members;

/* `shape` and the team must outlive them, and each starts with the shape's weights. Close them also
 * after a failure. */
plx_status plx_members_open(plx_members *members, const plx_net *shape, size_t count,
                            const plx_team *team, const plx_cluster *cluster, plx_error *err);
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
 * its held-out rows. *share_done is 1 once all are there, and the next call starts a new epoch.
 * Ranks exchange only those losses. */
plx_status plx_members_learn(plx_members *members, double *share_done, plx_error *err);

/* Makes a member's latest weights its best. */
void plx_member_keep(plx_member *member, double loss);
/* Fetches all members' weights and states from their devices and ranks. */
plx_status plx_members_gather(plx_members *members, plx_error *err);

/* A row of outputs for each of `rows`, by the member's best weights. */
plx_status plx_member_predict(const plx_member *member, const plx_rows *rows, float *outputs,
                              plx_error *err);

/* Runs a function on each member, in parallel, and gives the first failure. */
typedef plx_status (*plx_member_fn)(void *context, size_t index, plx_error *err);
plx_status plx_members_each(plx_members *members, plx_member_fn run, void *context, plx_error *err);

/* All that a member needs to resume exactly, as words. Loading trusts nothing. */
size_t plx_member_words(const plx_member *member);
plx_status plx_member_save(plx_member *member, uint32_t *words, plx_error *err);
plx_status plx_member_load(plx_member *member, const uint32_t *words, uint64_t epoch,
                           plx_error *err);

#endif
