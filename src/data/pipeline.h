/* A pipeline turns a user's columns into a net's inputs and targets, and its outputs into answers.
 *
 *   to train:    plx_pipeline_create, plx_binding_create, split binding->rows, plx_pipeline_fit on
 *                the training rows, plx_binding_patterns for each share
 *   to predict:  plx_binding_create, plx_binding_inputs, run the net, plx_pipeline_decode
 *
 * Wherever `rows` and `count` pick rows of the table, NULL means all of binding->rows. */
#ifndef PLX_DATA_PIPELINE_H
#define PLX_DATA_PIPELINE_H

#include <jansson.h>

#include "data/fields.h"
#include "data/table.h"
#include "plexa/patterns.h"
#include "runtime/pool.h"

/* Back ends work out stored * scale + offset in float, which a larger offset would rob of digits.
 */
#define PLX_MAX_OFFSET 64
#define PLX_MAX_CATEGORIES 30000

/* A projection, such as PCA, maps the n_encoded values to n_inputs; without one they are
 * equal. A classifier has one target, whose categories are the labels of its outputs. */
typedef struct plx_pipeline {
    plx_task task;       /* never PLX_TASK_DETECT */
    plx_scaling scaling; /* never PLX_SCALING_DEFAULT */
    plx_field *features, *targets;
    size_t n_features, n_targets;
    plx_field *one_hot; /* a target column for each class, if they came so; else NULL */
    plx_field *weight;  /* the column of sample weights, or NULL */
    plx_field *group;   /* the column whose equal cells stay on one side of a split, or NULL */
    /* NULL, or a factor above 0 for each class, in `owned`: the label is that of the largest
     * weight x probability. The probabilities stay as they are. */
    double *decision_weights;
    bool is_integer; /* for an int8 model: so is each feature */
    size_t n_encoded, n_inputs, n_outputs;
    size_t n_sparse; /* the last inputs, which are mostly 0: under ranked scaling, the categories */
    struct plx_projection *projection; /* data/projection.h; NULL for none */
    size_t n_columns;     /* of the table that it was made from, less that table's own targets */
    bool has_names;       /* that table had a header */
    bool has_local_scale; /* each series has its own, so no target is an outlier; not stored */
    plx_date_order date_order; /* of that table's dates; DETECT if they did not tell */
    plx_notation notation;     /* that table's, with a point only if it used commas */
    plx_arena owned;
} plx_pipeline;

/* How many targets are of classes. They come first, and their outputs last. */
static inline size_t plx_class_targets(const plx_pipeline *pipeline) {
    size_t count = 0;
    while (count < pipeline->n_targets && pipeline->targets[count].categories) count++;
    return count;
}

/* Whether a row that lacks some of its targets counts. A missing number is then NaN, and a missing
 * class all 0. */
static inline bool plx_keeps_partial_rows(const plx_pipeline *pipeline) {
    return pipeline->scaling == PLX_SCALING_RANKED && pipeline->n_targets > 1;
}

/* The columns in which a table holds the targets. */
static inline const plx_field *plx_target_columns(const plx_pipeline *pipeline, size_t *count) {
    *count = pipeline->one_hot ? pipeline->n_outputs : pipeline->n_targets;
    return pipeline->one_hot ? pipeline->one_hot : pipeline->targets;
}

/* Columns are given as plx_table_select takes them. */
typedef struct plx_pipeline_options {
    const char *target; /* the default is the table's own targets */
    const char *weight;
    const char *group;
    const char *ignore;
    const char *keep;     /* inputs to use although they look like ids or dates */
    const char *sequence; /* left out, as `ignore` is */
    const char *times[2]; /* names of columns that order the rows; left out unless they are kept */
    bool looks_ahead;     /* the targets are inputs too, and whole numbers are no sign of classes */
    bool only_converts;   /* nothing is learned, so a doubtful target counts as classes */
    plx_task task;
    plx_scaling scaling;
    plx_listener listener; /* hears warnings only: the caller says what was picked */
} plx_pipeline_options;

/* Picks the columns, the task, the labels and the categories from the whole table, which settles
 * every width. Numbers pass unchanged until plx_pipeline_fit. */
plx_status plx_pipeline_create(plx_pipeline **out, const plx_data *data,
                               const plx_pipeline_options *options, plx_error *err);
/* For a bare net: a regression that takes columns by position and changes nothing. The importer
 * of a net with its own scaling sets each field's center and scale afterwards. */
plx_status plx_pipeline_create_identity(plx_pipeline **out, size_t n_inputs, size_t n_outputs,
                                        plx_error *err);
void plx_pipeline_destroy(plx_pipeline *pipeline);

/* Numbers the fields' units in order, sets the three widths, and indexes the categories. A lack of
 * memory shows in pipeline->owned. */
void plx_pipeline_lay_out(plx_pipeline *pipeline);

/* A new reference, or NULL if memory runs out. Dumped with 17 digits, it loads exactly. */
json_t *plx_pipeline_to_json(const plx_pipeline *pipeline);
/* Trusts nothing. `path` is for messages. */
plx_status plx_pipeline_from_json(plx_pipeline **out, const json_t *json, const char *path,
                                  plx_error *err);

/* Without any projection. */
plx_status plx_pipeline_copy(plx_pipeline **out, const plx_pipeline *pipeline, plx_error *err);

/* One row of outputs to n_outputs answers: a regression's values in the user's units, or a
 * classifier's probabilities, which are its outputs made to sum to 1. */
void plx_pipeline_decode(const plx_pipeline *pipeline, const float *outputs, double *answers);
/* The same, after the label of each target of classes. */
void plx_pipeline_answer(const plx_pipeline *pipeline, const float *outputs, double *answers);
/* The first of the largest outputs, after any decision weights; its label is
 * targets[0].categories[class]. */
uint32_t plx_pipeline_class(const plx_pipeline *pipeline, const float *outputs);
/* The same from probabilities. */
uint32_t plx_pipeline_decide(const plx_pipeline *pipeline, const double *probabilities);

#define PLX_MISSING_CLASS UINT32_MAX
#define PLX_UNSEEN_CLASS (UINT32_MAX - 1)

/* Where a table holds a field. */
typedef struct plx_source {
    size_t column;
    size_t run; /* this many fields from this one on are plain numbers in neighbouring columns */
    double *values; /* for a column that is read by its spellings: the value of each; else NULL */
    double *times;  /* for a date: each row's seconds; else NULL */
} plx_source;

/* A pipeline matched to a table; both must outlive it. It is read-only, so threads may share it. */
typedef struct plx_binding {
    const plx_pipeline *pipeline;
    const plx_data *data;
    plx_source *features, *targets;     /* of plx_target_columns; NULL unless they were asked for */
    size_t weight_column, group_column; /* PLX_NO_COLUMN if there is none */
    /* The rows to learn from or to score, rising: all but those whose target is missing or unseen,
     * or is an outlier that would be learned. */
    uint32_t *rows;
    size_t n_rows;
    /* For learning with a group column: the rows by group, and n_groups + 1 places in that. */
    uint32_t *grouped, *group_starts;
    size_t n_groups;
    uint32_t *classes;      /* for a classifier with targets: one for each row of the table */
    size_t n_unseen_labels; /* rows left out for PLX_UNSEEN_CLASS; a score counts them as wrong */
    size_t most_copied;     /* bytes; patterns that need more are encoded as they are read */
    bool needs_copy;        /* the patterns are not read from the table's own cells */
    /* Its owner may set these: for fitting and encoding, and a copy that is there already. */
    plx_pool *pool;
    const struct plx_shared_table *shared;
    plx_arena owned;
} plx_binding;

typedef enum plx_binding_use {
    PLX_BIND_INPUTS,
    PLX_BIND_LEARNED, /* this and the rest have the targets too */
    PLX_BIND_SCORED,
    PLX_BIND_SCORED_BATCH /* a part of a table, which may have no row to score */
} plx_binding_use;

struct plx_findings;

/* Matches columns by name, or by position if either side has no names. Checks every cell that will
 * be used, and counts the odd ones and the rows that are left out. */
plx_status plx_binding_create_for(plx_binding **out, const plx_pipeline *pipeline,
                                  const plx_data *data, plx_binding_use use,
                                  struct plx_findings *findings, plx_error *err);
/* The same for the inputs or for learning, with warnings of what it has found. */
plx_status plx_binding_create(plx_binding **out, const plx_pipeline *pipeline, const plx_data *data,
                              bool with_targets, const plx_listener *listener, plx_error *err);
void plx_binding_destroy(plx_binding *binding);

/* Sets the scaling, the fills and any PCA of the binding's own pipeline, from these rows. */
plx_status plx_pipeline_fit(plx_pipeline *pipeline, const plx_binding *binding,
                            const uint32_t *rows, size_t count, const plx_listener *listener,
                            plx_error *err);

/* Encodes one row of the table into n_inputs floats. It allocates nothing. */
void plx_binding_inputs(const plx_binding *binding, size_t row, float *inputs);
/* The same before any projection: n_encoded floats. */
void plx_binding_encode(const plx_binding *binding, size_t row, float *values);
/* The n_outputs targets of one of binding->rows, as the net learns them. In the user's units they
 * are plx_table_cell(data, row, targets[i].column). */
void plx_binding_targets(const plx_binding *binding, size_t row, float *targets);

/* Patterns for some of binding->rows; the binding must outlive them, and `rows` need not. Bytes
 * and floats stay where they are. class_weights is NULL or has a factor for each class. */
plx_status plx_binding_patterns(plx_patterns **out, const plx_binding *binding,
                                const uint32_t *rows, size_t count, const float *class_weights,
                                plx_error *err);

/* Its parts. The second encodes set->rows.count rows, or with NULL the first ones of the table. A
 * lack of memory shows in set->owned. */
bool plx_is_readable_in_place(const plx_binding *binding);
void plx_copy_inputs(plx_patterns *set, const plx_binding *binding, const uint32_t *rows);

#endif
