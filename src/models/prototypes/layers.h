/* A net of inputs, prototypes and outputs, read into plain arrays and written back. */
#ifndef PLX_MODELS_PROTOTYPES_LAYERS_H
#define PLX_MODELS_PROTOTYPES_LAYERS_H

#include "backend/nearest/codebook.h"
#include "graph/net.h"

typedef struct plx_units {
    plx_unit *at; /* rising */
    size_t count, capacity;
} plx_units;

/* It starts zeroed. The prototypes are the hidden units. */
typedef struct plx_layers {
    plx_units inputs, hidden, outputs;
    plx_codebook book;
    plx_floats biases; /* of the prototypes, padded */
    plx_floats output_biases;
    plx_floats weights;   /* [prototype][output]; 0 where there is no link */
    plx_floats shortcuts; /* [input][output]; empty unless some input feeds an output */
} plx_layers;

/* Fails, in the name of `what`, unless each hidden unit has a link from each input and no other. */
plx_status plx_layers_read(plx_layers *layers, const plx_net *net, const char *what,
                           plx_error *err);
/* Sets the links that exist, and the biases. Prototypes that the net lacks become units of this
 * activation, with a link to each output for which they have a weight. */
plx_status plx_layers_write(plx_layers *layers, plx_net *net, const char *activation,
                            plx_error *err);
/* With no weights to the outputs yet. */
plx_status plx_layers_append(plx_layers *layers, const float *prototype, float bias,
                             plx_error *err);
void plx_layers_free(plx_layers *layers);

typedef struct plx_layout {
    size_t n_inputs, n_hidden, n_outputs;
    size_t width; /* of the grid that the hidden units are drawn in; 0 for one column */
    const char *hidden, *output, *rule, *update;
} plx_layout;

/* Fully linked, with all weights 0. A failure may leave a net in *out. */
plx_status plx_layout_build(plx_net **out, const plx_layout *layout, plx_error *err);

/* Gives `net` the contents of `fresh`, so that the handle stays good, unless building that has
 * failed. It destroys `fresh`, and passes the status on. */
plx_status plx_net_become(plx_net *net, plx_net *fresh, plx_status built);

/* An output unit's activation for a weighted sum. `slope` may be NULL. */
float plx_unit_activate(const plx_net *net, plx_unit unit, float sum, float bias, float *slope);

#endif
