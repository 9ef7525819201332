/* Half a step of Gibbs sampling, as every device takes it. */
#ifndef PLX_KERNELS_HALF_STEP_H
#define PLX_KERNELS_HALF_STEP_H

#include "graph/params.h"
#include "math/gibbs.h"

typedef enum plx_layer {
    PLX_DATA,
    PLX_CHAIN,
    PLX_DATA_HIDDEN,
    PLX_CHAIN_HIDDEN,
    PLX_N_LAYERS
} plx_layer;

static inline bool plx_is_hidden(plx_layer layer) { return layer >= PLX_DATA_HIDDEN; }

/* field = sum + bias, and mean = sigmoid(gain field), or for a visible unit of gain field +
 * (1 - gain) base. */
typedef struct plx_half_step {
    plx_layer from, to;
    bool reads_states; /* of a hidden layer, and not its values */
    bool draws;
    bool clamps; /* a visible unit takes its value in PLX_DATA, unless that is NaN */
    plx_kept kept;
    float gain;
    uint64_t round;
    size_t n_rows, first_row; /* the first row's number, for its draws */
} plx_half_step;

#endif
