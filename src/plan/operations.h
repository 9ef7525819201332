/* The kinds of operation. GPU kernels include this too. */
#ifndef PLX_PLAN_OPERATIONS_H
#define PLX_PLAN_OPERATIONS_H

#define PLX_NO_SLOT 0xffffffffu

/* An operation's backward rule, from which plan/backward.c derives the backward pass. */
enum {
    PLX_IS_PRODUCT = 1, /* sums `from` into `to`; backward, it sends the deltas the other way */
    PLX_COVERS = 2,     /* and can overwrite all of its source's deltas */
    PLX_IN_PLACE = 4,   /* maps `to`; backward, it maps the deltas there */
    PLX_LEARNS = 8      /* its segment has a gradient */
};

/* O(kind, backward rule) */
// clang-format off
#define PLX_OPERATIONS(O) \
    /* to = a row's inputs; the units' initial activations; what the last time step carried */ \
    O(INPUT, 0) \
    O(CONSTANT, 0) \
    O(STATE, 0) \
    /* all of `from` to all of `to`, with weights in panels; absent links are 0 */ \
    O(DENSE, PLX_IS_PRODUCT | PLX_COVERS | PLX_LEARNS) \
    /* the same to a few targets, as CSR with a link from every padded slot */ \
    O(THIN, PLX_IS_PRODUCT | PLX_COVERS | PLX_LEARNS) \
    /* CSR: from one stage, with enough links to take 16 rows at once; or else from any stages */ \
    O(SPARSE, PLX_IS_PRODUCT | PLX_LEARNS) \
    /* CSR in which each unit of `from` feeds the one at its place in `to` */ \
    O(SCALE, PLX_IS_PRODUCT | PLX_COVERS | PLX_LEARNS) \
    /* CSR in which each panel of `to` has one source; and each panel of `from` its own targets */ \
    O(BROADCAST, PLX_IS_PRODUCT | PLX_LEARNS) \
    O(POOL, PLX_IS_PRODUCT | PLX_COVERS | PLX_LEARNS) \
    /* dense, from the inputs that the rows give as CSR; they take no slots */ \
    O(GATHER, PLX_IS_PRODUCT | PLX_LEARNS) \
    /* CSR, into units that are more than weighted sums: see math/joins.h */ \
    O(JOIN, PLX_IS_PRODUCT | PLX_LEARNS) \
    /* dense, from a window that moves along the source; it also learns the target's biases */ \
    O(CONVOLUTION, PLX_IS_PRODUCT | PLX_LEARNS) \
    /* to = f(to, bias), and the derivative for the backward pass; the segment has the biases */ \
    O(ACTIVATE, PLX_IN_PLACE | PLX_LEARNS) \
    /* the same, for units that read their own last state */ \
    O(REMEMBER, PLX_IN_PLACE | PLX_LEARNS) \
    /* one of math/layers.h; it keeps its factor in place of the first unit's derivative */ \
    O(NORMALISE, PLX_IN_PLACE | PLX_LEARNS) \
    /* a layer of gated cells, from its gates' sums in `to` and its last state in `from`; it also \
     * writes the next state: see math/cells.h */ \
    O(CELL, PLX_IN_PLACE | PLX_LEARNS) \
    /* zeroes some values and their derivatives, and scales up the others: see math/dropout.h */ \
    O(DROPOUT, 0) \
    /* its derivative belongs to the loss */ \
    O(SOFTMAX, PLX_LEARNS) \
    /* multiplies values and derivatives by the Gaussian windows of the links */ \
    O(WINDOW, 0) \
    /* applies the units' output functions */ \
    O(EMIT, 0) \
    /* gives the outputs their deltas; backward, it brings those to a stage among others */ \
    O(LOSS, 0) \
    /* to = 0 */ \
    O(CLEAR, 0) \
    /* to = its sum over some ranks */ \
    O(ALL_REDUCE, 0) \
    /* turns a stage's deltas into what it learns from: see math/percolation.h */ \
    O(PERCOLATE, 0)
// clang-format on

#define O(kind, rule) PLX_OP_##kind,
typedef enum plx_op_kind { PLX_OPERATIONS(O) PLX_N_OP_KINDS } plx_op_kind;
#undef O

/* What an operation writes: values, deltas, or its segment's gradient. */
typedef enum plx_pass { PLX_FORWARD, PLX_BACKWARD, PLX_GRADIENT, PLX_N_PASSES } plx_pass;

#endif
