/* A trainer changes a net's weights with an optimizer. It holds the optimizer's state and its place
 * in the data, so several runs in a row give the same weights as one long run. */
#ifndef PLEXA_TRAINER_H
#define PLEXA_TRAINER_H

#include "plexa/net.h"
#include "plexa/patterns.h"

typedef struct plx_trainer plx_trainer;

/* Each but the default is 1 more than its row in PLX_LOSSES. */
typedef enum plx_loss {
    PLX_LOSS_DEFAULT = 0, /* cross-entropy if the net has softmax outputs, else squared error */
    PLX_LOSS_SQUARED = 1, /* sum of (target - output)^2; the optimizers descend half of it */
    PLX_LOSS_CROSS_ENTROPY = 2, /* for softmax and logistic outputs; identity ones stay squared */
    PLX_LOSS_MULTI_LABEL = 3,   /* the cross-entropy of each output; all must be logistic */
    PLX_LOSS_ABSOLUTE = 4,
    PLX_LOSS_HUBER = 5,    /* with the setting "huber-delta" */
    PLX_LOSS_QUANTILE = 6, /* with the setting "quantile" */
    PLX_LOSS_POISSON = 7   /* for positive outputs, such as those of the activation "exp" */
} plx_loss;

/* An optimizer's parameter, or one from PLX_TRAINING_SETTINGS, such as "dropout". Without a name,
 * the nth setting in a list sets the optimizer's nth parameter, in SNNS's order. */
typedef struct plx_setting {
    const char *name;
    double value;
} plx_setting;

/* For `batch`: one step an epoch. */
#define PLX_FULL_BATCH SIZE_MAX

typedef struct plx_trainer_options {
    size_t struct_size;
    const char *rule; /* the optimizer, from PLX_RULES; the default is "adam" */
    const plx_setting *settings;
    size_t n_settings;
    size_t batch; /* rows per step; the default is the optimizer's own */
    plx_loss loss;
    bool in_order; /* do not shuffle the rows anew for each epoch */
    /* Keep no copy of the best weights, which saves 4 bytes a link. A run then ends with its latest
     * weights, whatever they are, and never reports divergence. */
    bool unguarded;
    uint64_t seed;
    const char *device;         /* from PLX_DEVICES; the default is "auto" */
    int64_t threads;            /* the default is PLX_ALL_CORES */
    const plx_cluster *cluster; /* its ranks have the same net and rows, and share each batch */
    const char *precision;      /* of a GPU's products: "float32", the default, or "tf32" */
} plx_trainer_options;

typedef enum plx_outcome {
    PLX_RUNNING = 0,
    PLX_FINISHED = 1,      /* all epochs were run */
    PLX_STOPPED_EARLY = 2, /* patience ran out, or the goal was met */
    PLX_INTERRUPTED = 3,   /* the callback asked to stop */
    PLX_DIVERGED = 4
} plx_outcome;

/* Losses are means over the rows, and NaN where there is none yet. An epoch's training loss is
 * gathered as it goes: each row counts under the weights that it met. */
typedef struct plx_progress {
    plx_outcome outcome;
    uint64_t epoch;      /* epochs completed in the trainer's whole life */
    uint64_t last_epoch; /* where this run ends at the latest */
    uint64_t position;   /* rows done in the epoch under way; 0 at an epoch's end */
    uint64_t count;      /* rows in an epoch */
    uint64_t learned;    /* rows learned in this run */
    double loss;         /* of the epoch under way, or of the one just completed */
    double validation_loss;
    uint64_t best_epoch;
    double best_loss; /* the validation loss if there is one, else the training loss */
} plx_progress;

/* Called on the calling thread after each epoch, and now and then within a long one.
 * It may read, run and edit the net, but not start another run. Returning false stops the run at a
 * point from which the next run resumes exactly. */
typedef bool (*plx_progress_fn)(void *context, const plx_progress *progress);

typedef struct plx_run_options {
    size_t struct_size;
    uint64_t epochs;                /* how many more; the default is 1 */
    const plx_patterns *validation; /* the run then ends with the weights that did best on these */
    uint64_t patience;  /* stop after this many epochs without progress; the default is never */
    double improvement; /* progress is a loss lower by this share of it; the default is any */
    double goal;        /* stop once the loss is below this */
    plx_progress_fn progress;
    void *context;
    /* The row to present at each of an epoch's places, instead of the trainer's own order. */
    const uint32_t *order;
} plx_run_options;

typedef struct plx_curve_point {
    float loss, validation_loss;
} plx_curve_point;

/* The net must outlive the trainer. */
PLX_API plx_status plx_trainer_create(plx_trainer **out, plx_net *net,
                                      const plx_trainer_options *options, plx_error *err);
PLX_API void plx_trainer_destroy(plx_trainer *trainer);

/* Changes parameters and keeps the optimizer's state. */
PLX_API plx_status plx_trainer_set(plx_trainer *trainer, const plx_setting *settings,
                                   size_t n_settings, plx_error *err);

/* Moves to another device, with the weights and the optimizer's state; a progress callback may do
 * so. If that device is refused, the trainer stays where it is. */
PLX_API plx_status plx_trainer_set_device(plx_trainer *trainer, const char *device, plx_error *err);
/* What does the work, such as "cpu (avx2)". `auto` settles that when a run starts. The text lasts
 * until the trainer's next call. */
PLX_API const char *plx_trainer_device(const plx_trainer *trainer);

/* Clears the optimizer's state, as is right after new weights have been drawn. */
PLX_API void plx_trainer_reset(plx_trainer *trainer);

/* Fails with PLX_ERR_DIVERGED if the loss or a weight stops being finite, or an epoch's loss leaps
 * far past the untrained one. The net then has its best weights, and the optimizer's state is
 * cleared. After PLX_ERR_DEVICE it has the last weights that came back from the device. */
PLX_API plx_status plx_trainer_run(plx_trainer *trainer, const plx_patterns *patterns,
                                   const plx_run_options *options, plx_error *err);

/* The mean loss, with no learning. */
PLX_API plx_status plx_trainer_test(plx_trainer *trainer, const plx_patterns *patterns,
                                    double *loss, plx_error *err);

/* These last until the trainer's next call. The curve has a point for each completed epoch. */
PLX_API const plx_progress *plx_trainer_progress(const plx_trainer *trainer);
PLX_API const plx_curve_point *plx_trainer_curve(const plx_trainer *trainer, size_t *count);

/* The options in force, with every default filled in. The settings are the optimizer's parameters
 * by name, then those of PLX_TRAINING_SETTINGS that differ from their defaults. */
PLX_API const plx_trainer_options *plx_trainer_get_options(const plx_trainer *trainer);

#endif
