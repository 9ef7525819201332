/* An edge list: a table with a row for each edge, which gives its two ends and perhaps a weight. */
#ifndef PLEXA_EDGES_H
#define PLEXA_EDGES_H

#include "plexa/data.h"

typedef struct plx_edge {
    uint32_t source, target;
    double weight;
} plx_edge;

/* Fill one in yourself, or open a file. */
typedef struct plx_edges {
    size_t struct_size;
    size_t n_nodes, n_edges;
    const plx_edge *edges;
    /* For each node. They rise by value if all are numbers, and otherwise come as first seen. */
    const char *const *names;
} plx_edges;

/* Reads any table that plx_data_open does. The columns are those named source (or from), target
 * (or to) and weight, or else the first three. A missing weight is 1. */
PLX_API plx_status plx_edges_open(plx_edges **out, const char *path,
                                  const plx_data_options *options, plx_error *err);
/* For what plx_edges_open made. */
PLX_API void plx_edges_destroy(plx_edges *edges);

#endif
