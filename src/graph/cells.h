/* GRU and LSTM layers as ordinary units: gates that learn, frozen units whose sites multiply, and
 * context units. So any device can run them link by link, and the planner, which recognises the
 * wiring, fuses each layer into one operation. */
#ifndef PLX_GRAPH_CELLS_H
#define PLX_GRAPH_CELLS_H

#include "graph/net.h"
#include "math/cells.h"

enum { PLX_MAX_CELL_LAYERS = 16, PLX_MAX_CELL_BUNDLES = 3 };

typedef struct plx_cell_layer {
    size_t size;
    plx_unit gates, contexts;  /* the first of PLX_GATES blocks; and of the last h */
    const plx_bundle *bundles; /* into the gates; the first is from the last h */
} plx_cell_layer;

typedef struct plx_cells {
    plx_cell_kind kind;
    plx_cell_layer layers[PLX_MAX_CELL_LAYERS];
    size_t n_layers, n_bundles; /* the second, of each layer */
    const plx_bundle *head;
} plx_cells;

/* Fills an empty net. `sizes` runs from the inputs to the outputs. */
plx_status plx_cells_add(plx_net *net, plx_cell_kind kind, const size_t *sizes, size_t n_sizes,
                         const char *output_activation, plx_error *err);
/* Whether the net is wired just so. Only its bundles' weights and its gates' and outputs' biases
 * may differ. `cells` may be NULL. */
bool plx_cells_match(const plx_net *net, plx_cells *cells);

#endif
