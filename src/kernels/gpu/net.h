/* A plan on the device: a list of operations on rows of slots, and a record for each batch. */
#ifndef PLX_KERNELS_GPU_NET_H
#define PLX_KERNELS_GPU_NET_H

#include "kernels/gpu/shared.h"
#include "math/steps.h"
#include "plan/operations.h"

enum {
    PLX_GROUP_ROWS = 4,    /* patterns that a group takes through the operations */
    PLX_STRIP_UNITS = 128, /* results of a dense operation that it makes at once */
    PLX_SMALL_TILE = 32,   /* the side of a gradient's tile in `update` */
    PLX_CSR_TILE = 16,     /* and the listed weights of a group there */
    PLX_WIDE_COLUMNS = 128 /* of a tile in wide.cl */
};

/* As plx_rows. Strides are in elements. */
typedef struct plx_gpu_patterns {
    plx_offset inputs, scale, offset, targets, classes, weights;
    plx_offset numbers; /* of rows that were sent along, a weight_stride apart; for dropout */
    uint32_t has_bytes, input_stride, target_stride, weight_stride;
} plx_gpu_patterns;

/* All that changes from one batch to the next, so that the launches stay the same. */
typedef struct plx_gpu_batch {
    plx_gpu_patterns patterns;
    plx_offset order; /* the patterns' numbers; none for 0, 1, 2... */
    uint32_t n_rows, measure;
    /* The sparse inputs, by row and by column: where each one's entries start. An entry is a column
     * or a row of the batch, and a value. */
    plx_offset by_row, by_column;
    plx_offset states; /* of its tracks, in a plan with steps */
    float parameter, flat_spot, tolerance, dropout, clip;
    uint32_t dropout_key;
    uint32_t adds;  /* to a gradient that has accumulated */
    uint32_t steps; /* or else it keeps the gradient */
    uint32_t step, n_states;
    float links[PLX_MAX_COEFFICIENTS], biases[PLX_MAX_COEFFICIENTS];
} plx_gpu_batch;

/* An operation's kind is a plan's, or one of these. What `list` holds:
 *
 *   SPARSE          where each unit's links start; a link is a slot and a weight's offset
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
 * pairs of a source's slot and a target's in `list`; a bias comes from PLX_NO_SLOT. */
typedef struct plx_gpu_op {
    uint32_t kind, is_backward;
    uint32_t from, n_from, to, n_to;
    plx_offset weights, list, links;
    uint32_t by_strips; /* it makes sums, and takes a round for each strip of them */
    uint32_t adds;      /* to what an earlier operation left there */
    uint32_t finishes;  /* with the activation, or backward with its derivative */
    uint32_t drops;     /* after that; 1 + the plan's first_unit, or 0 */
    uint32_t act;       /* or a plx_layer_operation */
    uint32_t is_softmax, is_output;
    uint32_t partials; /* a join's first slot for them, or 0 */
    plx_offset biases;
    uint32_t first_group; /* of a gradient */
    plx_tuning tuning;
} plx_gpu_op;

/* The weights are followed by their gradient and their states, each `plane` words long. */
typedef struct plx_gpu_job {
    plx_offset batch, ops;
    uint32_t n_ops, stride, plane;
    plx_offset values, derivatives, deltas;
    plx_offset own_deltas; /* the head's, for outputs that feed other units */
    plx_offset outputs, losses, weights;
    plx_offset trainable; /* a bit for each weight */
    /* A group has PLX_GROUP_ROWS rows for each of its steps. It runs the first n_forward operations
     * for each step, and then the others for each in reverse. */
    uint32_t steps, n_forward, state_slot, state_size;
} plx_gpu_job;

#endif
