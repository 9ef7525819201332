/* Smaller and faster models for inference: quantisation to 8-bit integers, and distillation into a
 * budget of flash memory. The result is an ordinary model, which predicts, saves and exports. */
#ifndef PLEXA_COMPRESS_H
#define PLEXA_COMPRESS_H

#include "plexa/predictor.h"

typedef struct plx_compress_options {
    size_t struct_size;
    size_t flash;          /* max bytes, as plx_footprint counts them; 0 only quantises */
    const char *precision; /* "int8", the default, or "float32" */
    uint64_t seed;
    int64_t threads;          /* the default is PLX_ALL_CORES; they change no result */
    plx_progress_fn progress; /* while a student learns; false gives PLX_ERR_LIMIT */
    void *context;
    plx_listener listener;
} plx_compress_options;

/* `data` has typical rows, such as those of training, and needs no targets. A budget that cannot be
 * met gets PLX_ERR_LIMIT, and the message has the smallest that can. */
PLX_API plx_status plx_model_compress(plx_model **out, const plx_model *model, const plx_data *data,
                                      const plx_compress_options *options, plx_error *err);

/* What a compressed model's C export adds to a firmware for a Cortex-M0, with GCC's -Os. */
typedef struct plx_footprint {
    size_t struct_size;
    size_t flash; /* code and tables, with any library code that they call */
    size_t ram;   /* the stack of one prediction; there is no other */
    size_t n_weights;
} plx_footprint;

/* The caller sets footprint->struct_size. Other kinds than "int8" and "distilled" are refused. */
PLX_API plx_status plx_model_footprint(const plx_model *model, plx_footprint *footprint,
                                       plx_error *err);

/* The fastest way through an int8 model: from `count` rows of n_inputs floats, to as many rows of
 * probabilities or targets. A category is its place among the column's labels, and NaN is a missing
 * value. It gives no warnings, and allocates nothing. */
PLX_API plx_status plx_predictor_run_int8(plx_predictor *predictor, const float *rows, size_t count,
                                          float *outputs, plx_error *err);

#endif
