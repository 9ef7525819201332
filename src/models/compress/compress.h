/* Compression, step by step:
 *
 *   sample.c    rows of the data, and new ones like them
 *   front.c     each column's integer scale, and the steps that make bytes of it
 *   lower.c     a net's operations as tables and dense layers over those bytes
 *   quantise.c  those layers in integers
 *   lessons.c   for a budget: the model's answers for many rows
 *   student.c   and a smaller net that learns them */
#ifndef PLX_MODELS_COMPRESS_COMPRESS_H
#define PLX_MODELS_COMPRESS_COMPRESS_H

#include "core/error.h"
#include "math/activations.h"
#include "math/philox.h"
#include "models/compress/program.h"
#include "plexa/compress.h"
#include "plexa/projection.h"

/* sample.c. A row has a value for each feature, as data/fields.h defines them. */
typedef struct plx_sample {
    const plx_pipeline *pipeline;
    size_t count;   /* in a random order */
    double *values; /* the caller frees it */
} plx_sample;

plx_status plx_sample_take(plx_sample *sample, const plx_pipeline *pipeline, const plx_data *data,
                           const plx_compress_options *options, plx_error *err);
/* The sample's own rows come first, and then made-up ones: a function of the seed and the index. */
void plx_sample_row(const plx_sample *sample, uint64_t seed, size_t index, double *row);
/* The rising values of a column that are not missing; at most PLX_MAX_SORTED, and at least one. */
enum { PLX_MAX_SORTED = 8192 };
size_t plx_sample_sort(const plx_sample *sample, size_t column, double *sorted);

/* A level of a byte stands for zero + step x level. */
typedef struct plx_levels {
    float zero, step;
} plx_levels;

/* front.c */
typedef struct plx_front {
    plx_field *fields; /* the features, as integers */
    plx_bytes steps;   /* the program's part for them; it ends with a count of 0 tables */
    size_t n_columns, n_values;
    uint32_t *places;   /* for each encoded input of the pipeline, its value */
    plx_levels *levels; /* for each value */
    int32_t *cells;     /* room for a row */
    uint8_t *values;
    plx_arena owned;
} plx_front;

/* Curves may be off by `tolerance` levels. Close it also after a failure. */
plx_status plx_front_open(plx_front *front, const plx_sample *sample, double tolerance,
                          plx_error *err);
void plx_front_close(plx_front *front);
/* Sets front->values from a row of a sample. */
void plx_front_encode(const plx_front *front, const double *row);

/* lower.c */
typedef struct plx_byte_table {
    size_t source;
    uint8_t levels[PLX_LEVELS];
} plx_byte_table;

/* Its weights apply to the levels of the front's values and the tables, and to the activations of
 * hidden units. */
typedef struct plx_float_layer {
    plx_int8_layer shape;
    plx_act activation,
        outer;      /* outer(activation(x)); it is the identity, or else clamps an output */
    float *weights; /* [target][source] */
    float *biases;
} plx_float_layer;

typedef struct plx_lowered {
    plx_byte_table *tables;
    plx_float_layer *layers;
    size_t n_tables, n_layers, n_values;
    bool has_softmax;
    plx_arena owned;
} plx_lowered;

/* `projection` may be NULL. What has no such form gets PLX_ERR_UNSUPPORTED, and the message is only
 * the reason. Free `owned` also after a failure. */
plx_status plx_lower(plx_lowered *out, const plx_net *net, const plx_projection_info *projection,
                     const plx_front *front, plx_error *err);

static inline size_t plx_count_sources(const plx_int8_layer *layer) {
    return layer->n_shared + layer->n_from;
}

static inline size_t plx_source_place(const plx_int8_layer *layer, size_t s) {
    return s < layer->n_shared ? s : layer->from + s - layer->n_shared;
}

/* Whether clamping computes it, and between what. */
bool plx_is_clamp(plx_act activation, double *low, double *high);
bool plx_needs_table(const plx_float_layer *layer);

/* quantise.c. `targets` arrive with the net's scaling, and leave with that of the integers. */
plx_status plx_quantise(plx_bytes *program, const plx_lowered *net, const plx_front *front,
                        const plx_sample *sample, plx_field *targets,
                        const plx_compress_options *options, plx_error *err);

/* footprint.c */
plx_footprint plx_lowered_footprint(const plx_lowered *net, const plx_front *front,
                                    const plx_pipeline *pipeline);
plx_status plx_float_footprint(plx_footprint *footprint, const plx_net *net,
                               const plx_pipeline *pipeline, plx_error *err);

/* lessons.c and student.c */
typedef struct plx_student {
    size_t width;      /* of both hidden layers */
    size_t n_embedded; /* the first of plx_lessons' ranking */
    plx_net *net;
} plx_student;

/* Rows with the teacher's answers. Close it also after a failure. */
typedef struct plx_lessons {
    const plx_model *teacher;
    const plx_sample *sample;
    const plx_compress_options *options;
    const plx_front *front; /* whose levels the inputs are; NULL for a float student */
    plx_loss loss;
    size_t *ranking, n_ranked; /* the columns that could be embedded, the roughest first */
    plx_patterns *set;
    plx_sparse_rows sparse;
    float *constant;    /* the logits of the mean answer */
    plx_field *targets; /* the scaling of a finished student's outputs */
    plx_levels *ramps;  /* from what a student learns to such an output */
    double floor;       /* the teacher's own loss on the held-out rows */
    size_t n_held_out;
    plx_arena owned;
} plx_lessons;

/* Sets the loss and the ranking; the fields above those are the caller's. */
plx_status plx_lessons_open(plx_lessons *lessons, plx_error *err);
plx_status plx_lessons_write(plx_lessons *lessons, plx_error *err);
void plx_lessons_close(plx_lessons *lessons);

/* How far two models' answers lie apart on the sample's first rows, as a share of the spread of the
 * first one's: both as a root mean square. */
plx_status plx_compare_models(double *share, const plx_model *a, const plx_model *b,
                              const plx_sample *sample, int64_t threads, plx_error *err);

/* The largest student within the budget, or else the smallest, and its flash. */
plx_status plx_student_plan(plx_student *student, size_t *flash, const plx_lessons *lessons,
                            size_t budget, plx_error *err);
/* Makes student->net, which the caller destroys. `gap` is its held-out loss above the teacher's:
 * in nats, or as a share of the variance. */
plx_status plx_student_train(plx_student *student, double *gap, const plx_lessons *lessons,
                             plx_error *err);

#endif
