/* The CPU's kernels. They are written once, in kernels/, and built for each instruction set. They
 * never allocate, lock or fail; blocking and threads belong to their callers.
 *
 * Widths are counted in panels of 16 floats, strides in floats. */
#ifndef PLX_KERNELS_CPU_NET_H
#define PLX_KERNELS_CPU_NET_H

#include "core/error.h"
#include "core/rows.h"
#include "graph/params.h"
#include "kernels/cpu/isa.h"
#include "math/activations.h"
#include "math/dropout.h"
#include "math/layers.h"
#include "math/steps.h"

/* Cache lines that will be needed soon. Products ask for them one by one as they go, so that the
 * wait for memory hides behind the arithmetic. */
typedef struct plx_prefetches {
    const void **next, **end;
} plx_prefetches;

/* Which operand is too large for the cache, and lies in panels that run on after the product's. */
typedef enum plx_cold { PLX_ALL_WARM, PLX_COLD_B, PLX_COLD_C } plx_cold;

/* C = scale A B, or C += that. An element's sum runs in one order whatever the number of rows and
 * panels, so that any split of the work gives the same bytes.
 *   A(i, d) = a[i a_row + d a_depth]
 *   B(d, j) = b[j / 16 b_panel + d b_depth + j % 16]
 *   C(i, j) = c[j / 16 c_panel + i c_row + j % 16] */
typedef struct plx_product {
    size_t n_rows, n_panels, depth;
    const float *a;
    size_t a_row, a_depth;
    const float *b;
    size_t b_depth, b_panel;
    float *c;
    size_t c_row, c_panel;
    float scale;
    bool adds;
    plx_prefetches *prefetches; /* may be NULL */
    plx_cold cold;
} plx_product;

/* sums(i, t) += values(i, .) . weights(t, .), for up to four targets. A target's weights take whole
 * panels, and so do a row's sums. */
typedef struct plx_thin_job {
    size_t n_rows, n_sources, n_targets;
    const float *values, *weights;
    float *sums;
    size_t values_stride, sums_stride;
} plx_thin_job;

/* A rectangle of the rows of slots. */
typedef struct plx_area {
    size_t n_rows, n_panels, stride;
} plx_area;

#define PLX_ALL_COLUMNS 0xffffu

/* A step for n_rows x 16 weights in a run. */
typedef struct plx_step_job {
    size_t n_rows;
    float *weights, *states[PLX_MAX_STATES];
    const float *gradient; /* n_rows x 16; or, with `factors`, one row that each factor scales */
    const float *factors;
    const uint16_t *trainable; /* for each row, the weights to change; NULL for all */
    unsigned columns;          /* a further mask for every row */
    const float *coefficients;
    plx_tuning tuning;
} plx_step_job;

/* Plain descent on one pattern in a dense block: W(s, t) += rate values[s] deltas[t]. */
typedef struct plx_pattern_job {
    float *weights;
    size_t source_panels, target_panels;
    const float *values, *deltas;
    float rate;
    const uint32_t *nonzero; /* the sources whose value is not 0 */
    size_t n_nonzero;
} plx_pattern_job;

/* Links listed by target, as in a plan's block, with slots counted from `first_slot`. */
typedef struct plx_csr {
    size_t n_targets, first_slot;
    const uint32_t *starts, *slots;
} plx_csr;

/* A listed kernel takes one row, or 16 rows that have been turned into a column for each slot. */
typedef struct plx_csr_kernels {
    /* sums[target] += weight values[slot] */
    void (*forward)(const plx_csr *links, const float *weights, const float *values, float *sums);
    /* errors[slot] += weight deltas[target] */
    void (*backward)(const plx_csr *links, const float *weights, const float *deltas,
                     float *errors);
    /* gradient[link] += values[slot] deltas[target] */
    void (*gradient)(const plx_csr *links, const float *values, const float *deltas,
                     float *gradient);
} plx_csr_kernels;

/* One row's squared error, as plx_head_loss defines it. */
typedef struct plx_squared_job {
    size_t count;
    const float *outputs, *derivatives, *targets;
    float weight, tolerance;
    float *deltas;      /* whole panels, with 0 past the count; NULL for the loss alone */
    uint16_t *learning; /* for each panel, the outputs that are not skipped; or NULL */
} plx_squared_job;

typedef struct plx_dropout_job {
    const plx_rows *rows;
    float rate;
    uint32_t key, first_unit;
} plx_dropout_job;

typedef struct plx_blocks_job {
    plx_area area;         /* with the panels of the wider side */
    const uint32_t *slots; /* each link's source in a row */
    size_t to;             /* the first target there */
    size_t share;          /* of a pool: the targets of each panel */
} plx_blocks_job;

/* The rows' sparse inputs, with the weights' panels `pitch` apart and slots `stride` apart. */
typedef struct plx_gather_job {
    const plx_rows *rows;
    size_t n_panels, pitch, stride;
} plx_gather_job;

enum { PLX_MAX_TINY_LAYERS = 16, PLX_MAX_TINY_UNITS = 32 };

typedef struct plx_tiny_layer {
    float *weights, *biases;
    size_t n_sources, n_targets, pitch; /* from one panel of weights to the next */
    plx_act act;
} plx_tiny_layer;

/* Each layer has at most PLX_MAX_TINY_UNITS, and reads the one before it. */
typedef struct plx_tiny_net {
    size_t n_layers, width; /* of the widest */
    plx_tiny_layer layers[PLX_MAX_TINY_LAYERS];
} plx_tiny_net;

/* Plain descent on one pattern's squared error. */
typedef struct plx_tiny_job {
    const float *inputs, *targets;
    float weight, tolerance, flat_spot, rate, bias_rate;
} plx_tiny_job;

typedef struct plx_kernels {
    plx_isa level;
    const char *isa, *device;
    size_t lanes; /* floats in a vector */

    void (*multiply)(const plx_product *product);
    /* For one row, where the order of the sum is free: narrow products are faster that way. */
    void (*multiply_row)(const plx_product *product);
    void (*multiply_thin)(const plx_thin_job *job);
    /* errors[s] = or += the sum over t of W(s, t)^n deltas[t], for n from 1, and W in panels. */
    void (*multiply_back[4])(const float *weights, size_t source_panels, size_t target_panels,
                             const float *deltas, float *errors, bool adds);

    /* In a panel: squares[t] += values[s]^2 for trainable links; sizes[t] += |W(s, t)|, if W is
     * given.
     */
    void (*measure_panel)(size_t n_sources, const float *values, const float *weights,
                          const uint16_t *trainable, float *squares, float *sizes);

    /* Turns 16 rows into columns: columns[16 j + i] is row i's element j. And the reverse. */
    void (*to_columns)(const float *rows, size_t row_stride, size_t panel_stride, size_t n_panels,
                       float *columns);
    void (*from_columns)(const float *columns, size_t n_panels, float *rows, size_t row_stride);
    plx_csr_kernels by_row, by_columns;
    /* by_row.forward, which also keeps each link's source value; and from those,
     * gradient[link] = kept[link] deltas[target], with 0 to the end of the last panel. */
    void (*sum_and_keep)(const plx_csr *links, const float *weights, const float *values,
                         float *sums, float *kept);
    void (*kept_gradient)(const plx_csr *links, const float *kept, const float *deltas,
                          float *gradient);

    /* Turns sums into activations. `derivatives` may be NULL. */
    void (*activate[PLX_N_ACTS])(plx_area area, float *values, const float *biases,
                                 float *derivatives, float flat_spot);
    void (*softmax)(plx_area area, size_t count, float *values, const float *biases);
    /* These keep each row's factor at the start of its row of `factors`, which may be NULL. */
    void (*normalise)(plx_area area, plx_layer_operation which, size_t count, float *values,
                      const float *biases, float *factors);
    void (*normalise_back)(plx_area area, plx_layer_operation which, size_t count,
                           const float *values, const float *factors, float *deltas);
    void (*drop)(const plx_dropout_job *job, plx_area area, float *values, float *derivatives);
    /* to(i, j) = or += a(i, j) b(i, j). A stride of 0 repeats a row. */
    void (*multiply_each)(plx_area area, const float *a, const float *b, size_t b_stride, float *to,
                          size_t to_stride, bool adds);
    /* PLX_OP_BROADCAST and PLX_OP_POOL, on whole rows of slots. Gradients are added to. */
    void (*broadcast)(const plx_blocks_job *job, const float *weights, float *values, bool adds);
    void (*pool)(const plx_blocks_job *job, const float *weights, float *values, bool adds);
    void (*pool_back)(const plx_blocks_job *job, const float *weights, float *deltas, bool adds);
    void (*broadcast_gradient)(const plx_blocks_job *job, const float *values, const float *deltas,
                               float *gradient);
    void (*pool_gradient)(const plx_blocks_job *job, const float *values, const float *deltas,
                          float *gradient);
    /* sums(i, .) = or += x(i, s) W(s, .); and W(s, .) += scale x(i, s) deltas(i, .) */
    void (*gather)(const plx_gather_job *job, const float *weights, float *sums, bool adds);
    void (*scatter)(const plx_gather_job *job, const float *deltas, float scale, float *weights);
    /* Of n_rows x 16 values, where the mask, if any, has them. */
    float (*sum_squares)(size_t n_rows, const float *values, const uint16_t *mask);
    /* Applies an output function to the columns in `mask`. */
    void (*emit)(plx_area area, plx_output function, const uint16_t *mask, float *values);
    /* deltas *= derivatives, but 0 stays 0. */
    void (*apply_derivatives)(plx_area area, float *deltas, const float *derivatives);
    float (*squared_error)(const plx_squared_job *job);

    void (*step[PLX_N_STEPS])(const plx_step_job *job);

    /* For inputs that are mostly 0: finding the others, the sums that they give, and their step. */
    size_t (*list_nonzero)(size_t n_panels, const float *values, uint32_t *places);
    void (*sum_nonzero)(const plx_pattern_job *job, float *sums);
    void (*descend_nonzero)(const plx_pattern_job *job);
    /* multiply_back, and then the step for all sources. */
    void (*back_and_descend)(const plx_pattern_job *job, size_t n_sources, float *errors,
                             bool adds);

    /* One pattern through a whole net. The second gives the squared error. */
    void (*infer_tiny)(const plx_tiny_net *net, const float *inputs, float *outputs);
    float (*descend_tiny)(const plx_tiny_net *net, const plx_tiny_job *job);

    /* Decodes the patterns' inputs into rows, with 0 to the end of the last panel. */
    void (*fetch)(const plx_rows *rows, float *values, size_t stride);
    /* Copies the first `count` columns into rows of just that width. */
    void (*deliver)(plx_area area, size_t count, const float *values, float *outputs);
    /* to(i, j) = factors[i] from(i, j), where `to` has no gaps between its rows. */
    void (*scale_rows)(plx_area area, const float *factors, const float *from, float *to);
    /* (x, y) = (m[0] x + m[1] y, m[2] x + m[3] y). Without y, x = m[0] x. */
    void (*mix)(size_t n_panels, const float m[4], float *x, float *y);
    void (*add)(size_t n_panels, const float *from, float *to);
} plx_kernels;

PLX_ISA_DECLARE(plx_kernels);

/* The sets that this processor can run, the best first, then NULL. */
const plx_kernels *plx_kernels_at(size_t index);

/* The best of them that is no better than the one named in PLEXA_ISA; NULL for an unknown name. */
const plx_kernels *plx_kernels_best(void);

static inline plx_status plx_kernels_pick(const plx_kernels **kernels, plx_error *err) {
    if ((*kernels = plx_kernels_best())) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "PLEXA_ISA must be avx512, avx2, neon or portable");
}

#endif
