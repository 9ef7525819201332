/* One row's way through a model's net, unit by unit, as the reference interpreter computes it. */
#ifndef PLEXA_TRACE_H
#define PLEXA_TRACE_H

#include "plexa/model.h"

/* The caller's arrays, each with a number for every unit, or NULL. All are in the net's own terms,
 * after encoding and scaling. NaN stands where a unit has no such number. */
typedef struct plx_trace {
    size_t struct_size;
    float *sums; /* the net input, with the bias */
    float *activations, *outputs;
    float *targets; /* of the output units, if the row has any */
    float *deltas;  /* minus the loss's derivative by the net input, in a feed-forward net */
} plx_trace;

/* Updates the net once, from its initial activations. A progress callback may call it. */
PLX_API plx_status plx_model_trace(const plx_model *model, const plx_data *data, size_t row,
                                   const plx_trace *trace, plx_error *err);

#endif
