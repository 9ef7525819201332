/* A plan on the device: a list of operations on rows of slots, and a record for each batch. */
#ifndef PLX_KERNELS_GPU_NET_H
#define PLX_KERNELS_GPU_NET_H

#include "kernels/gpu/exact_sum.h"
#include "kernels/gpu/shared.h"
#include "math/steps.h"
#include "plan/operations.h"

enum {
    PLX_MIN_GROUP_ROWS = 8, /* that a group takes through the operations */
    PLX_MAX_GROUP_ROWS = 32,
    PLX_MAX_FRAME_ROWS = 4096,
    PLX_STRIP_UNITS = 128, /* results of a sum that a group makes at once */
    PLX_SMALL_TILE = 32,   /* the side of a gradient's tile; or twice that */
    PLX_WIDE_COLUMNS = 128 /* of a tile in wide.cl */
};

/* A net's weights come first, and these follow, each `plane` words long. */
enum { PLX_WEIGHTS_PLANE, PLX_GRADIENT_PLANE, PLX_KEPT_PLANE, PLX_STATE_PLANES };

/* As plx_rows. Strides are in elements. Rows that were sent along count from their batch. */
typedef struct plx_gpu_patterns {
    plx_offset inputs, scale, offset, targets, classes, weights;
    plx_offset numbers; /* of rows that were sent along, a weight_stride apart; for dropout */
    uint32_t has_bytes, input_stride, target_stride, weight_stride;
} plx_gpu_patterns;

/* All that changes from one batch to the next, so that the launches stay the same. */
typedef struct plx_gpu_batch {
    plx_gpu_patterns patterns;
    plx_offset states; /* of its tracks, in a plan with steps */
    /* The next three are in words from the batch. */
    uint32_t order; /* the numbers of rows that the device holds; 0 if they were sent along */
    /* The sparse inputs, by row and by column: where each one's entries start. An entry is a column
     * or a row of the batch, and a value. */
    uint32_t by_row, by_column;
    uint32_t n_rows, measure;
    float parameter, flat_spot, tolerance, dropout, clip;
    uint32_t dropout_key;
    uint32_t adds;  /* to a gradient that has accumulated */
    uint32_t steps; /* or else it keeps the gradient */
    uint32_t step, n_states;
    float links[PLX_MAX_COEFFICIENTS], biases[PLX_MAX_COEFFICIENTS];
} plx_gpu_batch;

/* An operation's kind is a plan's, or one of these. What `list` holds:
 *
 *   SPARSE          where each unit's links start in it; a link is a slot and a weight's place
 *   JOIN            forward: the plan's ports, with its starts and slots at `links`. Backward: as
 *                   SPARSE, with the slot of each link's derivative in place of its weight
 *   CONSTANT, EMIT  each unit's value; its output function
 *   LOSS, DELIVER   for each output: its slot times 4, and its PLX_HEAD_ bits. A loss takes n_to
 *                   outputs from `to` on, of n_from */
enum { PLX_OP_DELIVER = PLX_N_OP_KINDS };

enum { PLX_HEAD_LOGISTIC = 1, PLX_HEAD_READ = 2 };

/* It makes n_to slots from `to` on, in the values or, going backward, in the deltas.
 *
 * A gradient is dense, gathered or sparse. It is for the links from `from` to `to`, or for n_to
 * pairs of a source's slot and a target's in `list`; a bias comes from PLX_NO_SLOT. A dense one
 * with `biases` also steps those of its targets. */
typedef struct plx_gpu_op {
    plx_offset weights, biases, list, links;
    uint32_t kind, is_backward;
    uint32_t from, n_from, to, n_to;
    uint32_t next_dense; /* how far on the next dense operation is, or 0 */
    uint32_t by_strips;  /* it makes sums, and takes a round for each strip of them */
    uint32_t adds;       /* to what an earlier operation left there */
    uint32_t finishes;   /* with the activation, or backward with its derivative */
    uint32_t drops;      /* after that; 1 + the plan's first_unit, or 0 */
    uint32_t act;        /* or a plx_layer_operation */
    uint32_t is_softmax, is_output;
    uint32_t partials;       /* a join's first slot for them, or 0 */
    uint32_t first_group[2]; /* of a gradient, in small tiles and in large ones */
    plx_tuning tuning, bias_tuning;
} plx_gpu_op;

/* One net's part in a launch. */
typedef struct plx_gpu_job {
    plx_offset batch, ops;
    plx_offset values, derivatives, deltas;
    plx_offset own_deltas; /* the head's, for outputs that feed other units */
    plx_offset outputs, weights;
    plx_offset losses;    /* a plx_gpu_sum for each of n_losses groups */
    plx_offset trainable; /* a bit for each weight */
    uint32_t n_ops, stride, plane, n_losses;
    /* A group has rows of its own for each of its steps. It runs the first n_forward operations
     * for each step, and then the others for each in reverse. */
    uint32_t steps, n_forward, state_slot, state_size;
    uint32_t n_groups, group; /* that it needs; and on the device, the one at hand */
} plx_gpu_job;

/* A launch for several nets: an array of jobs, with n_groups groups for each. */
typedef struct plx_gpu_jobs {
    plx_offset at;
    uint32_t count, n_groups;
} plx_gpu_jobs;

#ifdef PLX_ON_GPU
PLX_INLINE plx_gpu_job own_job(GLOBAL float *arena, plx_gpu_jobs jobs) {
    plx_gpu_job job = AT(plx_gpu_job, jobs.at)[GROUP / jobs.n_groups];
    job.group = GROUP % jobs.n_groups;
    return job;
}
#endif

#endif
