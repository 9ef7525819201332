/* A net's inference as a list of operations on one array of values, v. The exports to C and ONNX
 * are written from this list, and so can an export to any other format be. */
#ifndef PLEXA_OPERATIONS_H
#define PLEXA_OPERATIONS_H

#include "plexa/net.h"

/* Each kind sets y = v[to] to v[to + n_to - 1], or with `adds` adds to it. t counts along y.
 *
 *   "input"        y = the inputs
 *   "constant"     y = weights
 *   "state"        y = what the last step's "carry" read; before the first step, weights
 *   "dense"        y[t] = the sum over s < n_from of v[from + s] weights[s * n_to + t]; once for
 *                  each of `steps`, with `from` moving by `advance` and `to` by n_to
 *   "scale"        y[t] = v[from + t] weights[t]
 *   "sparse"       y[t] = the sum of v[sources[n]] weights[n], for starts[t] <= n < starts[t + 1]
 *   "join"         the same links, joined as the words from ports[ports[t]] on say: how the unit
 *                  joins (sum, sum, product, least, distance, distance, last weight), its count
 *                  of ports, and for each a row of PLX_SITE_FUNCTIONS (9 for direct links, 10 for
 *                  ignored ones) and its count of links
 *   "activate"     y[t] = function(y[t], bias weights[t]); once for each of `steps`
 *   "softmax"      y = softmax(y + weights)
 *   "normalise"    y = function(y + weights), such as "layer_norm"
 *   "lstm", "gru"  n_to cells take one step, by PyTorch's equations. From v[to] on lie six blocks
 *                  of n_to: the gates' sums (i, f, g, o; or r, z, h_n, x_n), whose biases are the
 *                  weights; an unused one; and the output. It updates the state at v[from]: h, and
 *                  for an LSTM then c
 *   "window"       y[t] *= exp(-the sum of ((v[sources[n]] - weights[2n]) / weights[2n + 1])^2)
 *   "emit"         y[t] = function(y[t])
 *   "output"       the outputs are v[sources[t]]; it writes no y, and v has n_from values
 *   "carry"        the next step's state is y, which it only reads */
typedef struct plx_operation {
    const char *kind;
    const char *function; /* a formula of the activations, or an output function */
    size_t from, n_from, to, n_to;
    size_t steps, advance;
    bool adds;
    size_t n_weights;
    const float *weights;
    const uint32_t *starts, *sources, *ports;
} plx_operation;

typedef struct plx_operations plx_operations;

/* It copies the weights. It fails for a net whose update order, or whose units' memory, no such
 * list can say. */
PLX_API plx_status plx_operations_create(plx_operations **out, const plx_net *net, plx_error *err);
PLX_API void plx_operations_destroy(plx_operations *list);
/* From 0 on, then NULL. */
PLX_API const plx_operation *plx_operations_at(const plx_operations *list, size_t index);

#endif
