/* Inside a trainer. Everything here runs with denormals flushed. */
#ifndef PLX_TRAIN_TRAINER_H
#define PLX_TRAIN_TRAINER_H

#include "backend/backend.h"
#include "runtime/cluster.h"
#include "runtime/float_mode.h"
#include "train/checkpoint.h"
#include "train/feed.h"
#include "train/loop.h"
#include "train/settings.h"
#include "train/team.h"

/* The scalar that gathers the loss sum's deviation, for a rule that wants it. */
enum { PLX_DEVIATION = PLX_MAX_SCALARS - 1 };

/* For a member of a team, whose progress callback does not get its weights. The rest is for those
 * of members.h, whose weights and rows stay on their device from run to run. */
typedef struct plx_trainer_extras {
    const plx_team *team;
    plx_plan *shared_plan;
    plx_unit_groups groups;
    const plx_patterns *patterns; /* that it will learn from */
    bool prefers_tf32;
} plx_trainer_extras;

struct plx_trainer {
    plx_net *net;
    const plx_rule *rule;
    plx_settings settings;
    plx_setting listed[PLX_MAX_SETTINGS]; /* for `options` */
    plx_method method;
    plx_trainer_options options;
    bool has_own_batch; /* the caller gave one */
    size_t n_sparse;    /* in all the rows at hand */
    plx_trainer_extras extras;
    plx_loop loop;                /* of the run under way, */
    const plx_patterns *patterns; /* and its rows */

    plx_pool *pool;
    plx_precision precision;

    plx_backend *backend;
    plx_backend_setup setup;                     /* that it was made with */
    uint64_t structure_version, weights_version; /* of the net, when last seen */
    bool backend_is_ahead, backend_is_behind;    /* of the net's weights and the state */

    struct {
        uint64_t epoch, steps;
    } stored;         /* where it was when the back end went ahead */
    plx_params *kept; /* what the back end has set aside; or NULL */

    plx_checkpoint at;
    plx_progress progress;
    plx_params scratch[2]; /* for the rule */
    plx_feed feed, test_feed;
    uint32_t *order;
    size_t order_capacity;
    uint64_t shuffled; /* 1 + the epoch for which `order` has the rows of extras.patterns; or 0 */
    bool is_running;
};

plx_status plx_trainer_create_with(plx_trainer **out, plx_net *net,
                                   const plx_trainer_options *options,
                                   const plx_trainer_extras *extras, plx_error *err);

/* Catches up with edits to the net and to the settings. */
plx_status plx_trainer_follow(plx_trainer *trainer, plx_error *err);

/* Passes a status on, unless the device has failed: then it gives that, and lets the device go. */
plx_status plx_trainer_check_device(plx_trainer *trainer, plx_status status, plx_error *err);

/* Brings the net and the state up to date. */
void plx_trainer_store(plx_trainer *trainer);
/* Copies the latest weights, which `to` has by the next plx_trainer_store. */
void plx_trainer_copy_weights(plx_trainer *trainer, plx_params *to);
/* Brings the back end up to date, after the trainer itself has changed them. */
void plx_trainer_load(plx_trainer *trainer);

/* Checks that the rows fit the net, and follows. `validation` may be NULL. */
plx_status plx_trainer_bind(plx_trainer *trainer, const plx_patterns *patterns,
                            const plx_patterns *validation, plx_error *err);
/* Gives a schedule without a period the one for a run of this many epochs. */
void plx_trainer_expect(plx_trainer *trainer, uint64_t epochs);

/* sequences.c: a rule's run_epoch, for a recurrent net. */
plx_status plx_sequence_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                              plx_error *err);

/* run.c. For a rule's own long epoch: calls the progress callback, which may edit the net or set
 * progress.outcome to PLX_INTERRUPTED. The rule must then leave the net as the epoch found it. */
plx_status plx_trainer_pause(plx_trainer *trainer, plx_error *err);

/* best.c */
/* Makes the weights at hand the best so far, and measures them. */
plx_status plx_measure_baseline(plx_trainer *trainer, const plx_patterns *patterns,
                                const plx_run_options *run, plx_error *err);
/* Goes on from the last run if its losses still hold for these patterns, and else measures them. */
plx_status plx_resume_baseline(plx_trainer *trainer, const plx_patterns *patterns,
                               const plx_run_options *run, plx_error *err);
plx_status plx_keep_best(plx_trainer *trainer, const plx_params *weights, double loss,
                         plx_error *err);
/* Exchanges the best weights and the latest. */
void plx_swap_best(plx_trainer *trainer);
/* Goes back to the best weights, and fails. The check does so if an epoch has diverged. */
plx_status plx_diverge(plx_trainer *trainer, plx_error *err);
plx_status plx_check_epoch(plx_trainer *trainer, const plx_patterns *patterns, double loss,
                           plx_error *err);

/* passes.c */
plx_step plx_trainer_next_step(const plx_trainer *trainer, size_t n_patterns);
/* One step on `rows` and on what has been accumulated, which are n_patterns together. */
plx_status plx_trainer_step(plx_trainer *trainer, const plx_rows *rows, size_t n_patterns,
                            plx_error *err);
/* Gives the summed loss of all patterns, and accumulates their gradient. It also leaves their
 * summed weight in at.weight_sum. */
plx_status plx_trainer_sweep(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                             plx_error *err);
/* The mean loss of all patterns, or of a sample that is spread evenly over them. */
enum { PLX_SAMPLE = 256 };
plx_status plx_trainer_measure(plx_trainer *trainer, const plx_patterns *patterns, bool samples,
                               double *loss, plx_error *err);
/* Puts the rows in the order of the epoch under way: `given`, or else the trainer's own. */
plx_status plx_trainer_arrange(plx_trainer *trainer, const uint32_t *given, plx_rows *rows,
                               plx_error *err);
/* Learns from at.position on, and reports after each window but the last, unless the net is
 * recurrent. `order` may be NULL. */
plx_status plx_trainer_pass(plx_trainer *trainer, const plx_patterns *patterns,
                            const uint32_t *order, plx_error *err);

#endif
