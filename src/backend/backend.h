/* What a device can do with a net. A back end knows steps and losses, but no rule's name. It holds
 * until the net's structure changes, and is called with denormals flushed. */
#ifndef PLX_BACKEND_BACKEND_H
#define PLX_BACKEND_BACKEND_H

#include "core/rows.h"
#include "math/steps.h"
#include "plan/plan.h"
#include "runtime/pool.h"

enum { PLX_MAX_TRACKS = 256 }; /* in one call: see tracks.h */

typedef struct plx_timing {
    plx_recurrence recurrence;
    size_t depth;
    bool averages_shared; /* a shared weight takes the mean of its uses' gradients, not their sum */
} plx_timing;

/* How the units of one group learn: factors on Adam's rate and decay, and whether they drop out. */
typedef struct plx_unit_group_settings {
    float rate, bias_rate, decay;
    bool drops;
} plx_unit_group_settings;

typedef struct plx_unit_groups {
    const plx_unit_group_settings *at; /* by group; any further ones learn as usual */
    size_t count;                      /* at most 32 */
} plx_unit_groups;

/* The size of a training, from which `auto` picks a device. */
typedef struct plx_workload {
    size_t n_nets, n_links; /* that learn together; and of each */
    size_t batch, n_rows;   /* in a step, and in an epoch */
} plx_workload;

typedef enum plx_precision { PLX_FLOAT32, PLX_TF32, PLX_TF32_IF_FASTER } plx_precision;

typedef struct plx_backend_setup {
    const plx_net *net;
    plx_pool *pool;
    const plx_collectives *peers;
    /* For learning: the net's own weights, writable, and the rule's state. NULL for inference
     * alone.
     */
    plx_params *weights, *states;
    size_t n_states;
    plx_timing timing;
    /* As in plx_plan_options. With n_sparse, all rows must have this many sparse inputs. */
    size_t n_sparse;
    bool drops, percolates, learns_as_sums;
    plx_unit_groups groups;
    plx_plan *shared_plan; /* for nets of one shape: the first back end fills it in; may be NULL */
    /* For a GPU: the rows in a step, without which `auto` takes none; the group to join, or NULL;
     * and how many nets the kernels should be tiled for. */
    size_t gpu_batch;
    struct plx_gpu_group *gpu;
    size_t n_nets;
    plx_precision precision;
} plx_backend_setup;

static inline plx_tuning plx_tuning_of(const plx_backend_setup *setup, const plx_op *op) {
    if (op->target->group >= setup->groups.count) return (plx_tuning){0};
    const plx_unit_group_settings *group = &setup->groups.at[op->target->group];
    bool is_bias = op->segment == op->target->biases;
    return (plx_tuning){(is_bias ? group->bias_rate : group->rate) - 1, group->decay - 1};
}

/* Weighted sums over patterns: of the loss, and while percolating of the outputs' |errors|. */
typedef struct plx_loss_sum {
    double loss, deviation;
} plx_loss_sum;

typedef struct plx_backend plx_backend;

/* Some rows of data, with their rows of slots on the host, on their way through a plan. */
typedef struct plx_frame {
    size_t n_rows;
    const plx_rows *rows;
    float *values, *derivatives,
        *deltas;                    /* the first row's; the last two are NULL unless it learns */
    float *head_deltas;             /* by row and output, where the head is not plain */
    float *state;                   /* by row, for PLX_OP_STATE and PLX_OP_CELL */
    const plx_objective *objective; /* NULL for inference */
    const plx_step *step;           /* spends each gradient; NULL lets them accumulate */
} plx_frame;

typedef struct plx_backend_ops {
    void (*destroy)(plx_backend *self);
    /* These two may be NULL: call them through the functions below. */
    plx_status (*status)(plx_backend *self, plx_error *err);
    void (*hold)(plx_backend *self, const plx_rows *set);

    /* A back end may work on copies of the weights and the state. These bring them in and out. */
    void (*load)(plx_backend *self);
    void (*store)(plx_backend *self);
    /* Both NULL, or else: sets the weights aside where they are, and later brings those out. The
     * loss sum of such a back end is NaN once a step has left a weight that is not finite. */
    void (*keep)(plx_backend *self);
    void (*fetch_kept)(plx_backend *self, plx_params *to);

    /* `sparse` may be NULL. */
    void (*infer)(plx_backend *self, const float *inputs, const plx_sparse_rows *sparse,
                  size_t count, float *outputs);

    /* The next four add to a sum, which take_loss_sum gives and clears. */
    void (*test)(plx_backend *self, const plx_rows *rows, const plx_objective *objective);
    /* One step after each row. NULL where the device is only for batches. */
    void (*learn_each)(plx_backend *self, const plx_rows *rows, const plx_objective *objective,
                       const plx_step *step);
    /* One step, on these rows and on any that were accumulated since the last. False means that
     * memory ran out, and that nothing has changed. */
    bool (*learn)(plx_backend *self, const plx_rows *rows, const plx_objective *objective,
                  const plx_step *step);
    bool (*accumulate)(plx_backend *self, const plx_rows *rows, const plx_objective *objective);
    plx_loss_sum (*take_loss_sum)(plx_backend *self);

    /* Gives the accumulated gradient in the shape of the weights, with 0 for what is frozen, and
     * clears it. NULL only clears it. */
    void (*take_gradient)(plx_backend *self, plx_params *gradient);

    /* Runs a part of its plan on the caller's frame. Only a device that can has recurrent nets. */
    void (*run)(plx_backend *self, const plx_op *ops, size_t count, const plx_frame *frame);
    /* For a plan with `steps`: copies the tracks' states in before a call, or out after it. */
    void (*exchange_states)(plx_backend *self, float *states, size_t n_tracks, bool is_inward);
} plx_backend_ops;

struct plx_backend {
    const plx_backend_ops *ops;
    const plx_plan *plan; /* for `run` */
    const char *name;     /* such as "cpu (avx2)" */
    size_t pace; /* for one much faster than the CPU: N times more rows between two reports */
    /* Kernels are picked by shape. For checks, a variant from 1 to n_variants forces other ones. */
    unsigned variant, n_variants;
    plx_loss_sum loss_sum; /* for plx_take_own_loss_sum */
};

/* The device is from PLX_DEVICES, or NULL for "auto". The back end comes loaded. */
plx_status plx_backend_create(plx_backend **out, const char *device, const plx_backend_setup *setup,
                              plx_error *err);

static inline void plx_backend_destroy(plx_backend *backend) {
    if (backend) backend->ops->destroy(backend);
}

/* A device may fail in the middle of its work. It then gives and stores nothing more. */
static inline plx_status plx_backend_status(plx_backend *backend, plx_error *err) {
    return backend->ops->status ? backend->ops->status(backend, err) : PLX_OK;
}

/* Lets the device keep a copy of a whole set, whose arrays stay as they are until a NULL set. */
static inline void plx_backend_hold(plx_backend *backend, const plx_rows *set) {
    if (backend->ops->hold) backend->ops->hold(backend, set);
}

/* A take_loss_sum for a back end that adds to its own `loss_sum`. */
static inline plx_loss_sum plx_take_own_loss_sum(plx_backend *backend) {
    plx_loss_sum loss_sum = backend->loss_sum;
    backend->loss_sum = (plx_loss_sum){0};
    return loss_sum;
}

/* Builds the plan for a setup; `options` says what the device has. */
plx_status plx_backend_plan(plx_plan *plan, const plx_backend_setup *setup,
                            plx_plan_options options, plx_error *err);

/* loss.c: PLX_OP_LOSS on the host. `room` holds four floats for each output, and `skipped` gets
 * the last row's. */
double plx_frame_loss(const plx_plan *plan, const plx_frame *frame, float *room, bool *skipped);
void plx_frame_seed(const plx_plan *plan, const plx_frame *frame, const plx_op *op);

plx_status plx_reference_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err);
plx_status plx_cpu_create(plx_backend **out, const plx_backend_setup *setup, plx_error *err);
plx_status plx_gpu_backend_create(plx_backend **out, const char *device,
                                  const plx_backend_setup *setup, plx_error *err);
/* ranks.c: for learning across ranks, which share the rows, and the weights if the net is spread.
 */
plx_status plx_cluster_backend_create(plx_backend **out, const char *device,
                                      const plx_backend_setup *setup, const plx_cluster *cluster,
                                      plx_error *err);

#endif
