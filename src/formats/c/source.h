/* Writing a model as C99. Every private name in the file starts with plx_ or vf_. */
#ifndef PLX_FORMATS_C_SOURCE_H
#define PLX_FORMATS_C_SOURCE_H

#include <stdio.h>

#include "models/model.h"
#include "plexa/export.h"
#include "plexa/operations.h"

enum { PLX_C_MAX_NAME = 100 };

typedef struct plx_c_export {
    const plx_model *model;
    const struct plx_c_form *form;
    char name[PLX_C_MAX_NAME + 1];
    /* The form's `open` sets these. */
    size_t n_answers;    /* without a classifier's label */
    size_t memory;       /* the floats that are kept from one row to the next */
    size_t n_scratch;    /* the floats that plx_run has on the stack */
    plx_operations *net; /* or NULL */
    void *own;
    /* The test vector: each row's values as data/fields.h defines them, and what `predict` gives.
     */
    size_t n_tests;
    double *test_values, *test_answers;
    plx_arena owned;
} plx_c_export;

/* The public calls of a file. */
typedef struct plx_c_entries {
    void (*declare)(FILE *out, const plx_c_export *self);
    void (*end_header)(FILE *out, const plx_c_export *self); /* what the source lacks; or NULL */
    /* All that follows the declarations. */
    void (*define)(FILE *out, const plx_c_export *self);
    /* The body of NAME_self_test; NULL if these entries can have none. */
    void (*test)(FILE *out, const plx_c_export *self);
    /* For an Arduino sketch: `void predict()`, which prints the prediction for one row. */
    void (*sketch)(FILE *out, const plx_c_export *self);
    bool needs_libm;
} plx_c_entries;

/* answer = output / scale + center */
typedef struct plx_c_scaling {
    double center, scale;
} plx_c_scaling;

/* How some kinds of model are written: one of these, and a row in forms.c. */
typedef struct plx_c_form {
    bool (*suits)(const plx_model *model);
    plx_status (*open)(plx_c_export *self, plx_error *err);
    void (*close)(plx_c_export *self); /* may be NULL; it also follows an `open` that failed */
    const plx_c_entries *entries;      /* NULL for plx_c_float_entries, which use the rest */
    /* Writes `static void plx_run(const float *inputs, float *outputs)`, or with a memory
     * `plx_step(float *memory, int has_started, ...)`. There is an output for each answer. */
    void (*write_run)(FILE *out, const plx_c_export *self);
    /* Of an answer that is no probability. NULL gives the targets' own, and none past those. */
    plx_c_scaling (*scaling)(const plx_model *model, size_t answer);
} plx_c_form;

extern const plx_c_form plx_c_net_form, plx_c_int8_form, plx_c_snns2c_form, plx_c_ensemble_form,
    plx_c_winner_form, plx_c_fuzzy_form, plx_c_art1_form, plx_c_art2_form, plx_c_rbm_form,
    plx_c_hopfield_form;
extern const plx_c_form plx_c_planned_form, plx_c_forecast_form;
extern const plx_c_entries plx_c_float_entries;

/* forms.c. It sets all but the name. Close it also after a failure. */
plx_status plx_c_open(plx_c_export *self, const plx_model *model, const plx_c_form *form,
                      const plx_export_options *options, plx_error *err);
void plx_c_close(plx_c_export *self);
static inline const plx_c_entries *plx_c_entries_of(const plx_c_export *self) {
    return self->form->entries ? self->form->entries : &plx_c_float_entries;
}

/* files.c. The default name is `length` characters of `stem`, made into an identifier. */
#define PLX_C_SIGNATURE "/* Written by Plexa. */"
plx_status plx_c_choose_name(plx_c_export *self, const char *given, const char *stem, int length,
                             plx_error *err);
void plx_c_write_header(FILE *out, const plx_c_export *self);
void plx_c_write_source(FILE *out, const plx_c_export *self);
/* `form` is NULL for the model's own. */
plx_status plx_c_write_files(const plx_model *model, const plx_c_form *form, const char *path,
                             const plx_export_options *options, plx_error *err);
/* Fails if the file has anything, and does not start with `signature`. */
plx_status plx_c_check_ours(const char *path, const char *signature, plx_error *err);

/* net.c. Writes `static void plx_NAME(const float *inputs, float *outputs)` and all that it needs;
 * for a recurrent net, (float *memory, int has_started) come first. If the outputs are one softmax,
 * plx_logits stops before it. */
void plx_c_write_net(FILE *out, const plx_operations *net, const char *name);
bool plx_c_has_logits(const plx_operations *net);
bool plx_c_is_idle(const plx_operation *op);
/* The first operation of a kind, or NULL. */
const plx_operation *plx_c_find(const plx_operations *net, const char *kind);
static inline bool plx_c_is(const plx_operation *op, const char *kind) {
    return strcmp(op->kind, kind) == 0;
}

/* dense.c: the functions for a net's matrix products; and one product's tables and call. */
void plx_c_write_dense_functions(FILE *out, const plx_operations *net);
void plx_c_write_dense_tables(FILE *out, const plx_operation *op, size_t n);
void plx_c_write_dense(FILE *out, const plx_operation *op, size_t n);

/* memory.c: the floats that a model keeps from one row to the next, if any, and then
 * `static void plx_NAME(memory, has_started, inputs, outputs)`, around plx_run. */
size_t plx_c_memory_size(const plx_model *model, const plx_operations *net);
void plx_c_write_step(FILE *out, const plx_model *model, const char *name, size_t size);

/* functions.c: plx_softmax, plx_activation_NAME(s, b) and plx_output_NAME(a), where in use. */
void plx_c_write_functions(FILE *out, const plx_operations *net);

/* cells.c: the functions for a net's gated cells, and one layer's step. */
void plx_c_write_cell_functions(FILE *out, const plx_operations *net);
void plx_c_write_cells(FILE *out, const plx_operation *op, size_t n);

/* join.c */
void plx_c_write_join(FILE *out, const plx_operation *op);

/* pipeline.c: the scaling of an answer; and for a classifier
 * `static int plx_decide(const float *outputs)`, which the form's plx_run may call. */
plx_c_scaling plx_c_scaling_of(const plx_c_export *self, size_t answer);
static inline size_t plx_c_count_classes(const plx_c_export *self) {
    return plx_is_classifier(self->model) ? self->model->pipeline->n_outputs : 0;
}

/* projection.c: `static void plx_project(float *x, float *inputs)`, which spends x. */
void plx_c_write_projection(FILE *out, const plx_pipeline *pipeline);

/* encoding.c: `plx_encodef(row, units)`, which comes first, and `plx_encode(numbers, texts,
 * units)`. Floats that would run together are counted from an origin. */
void plx_c_write_encoding(FILE *out, const plx_c_export *self, bool is_double);
double plx_c_origin(double center, double scale, bool is_date);

static inline const char *plx_c_time_unit(const plx_field *date) {
    return date->zone.is_local ? "Unix seconds plus the local offset from UTC" : "Unix seconds";
}

/* categories.c: the tables and the functions that find a cell's category. */
bool plx_c_takes_text(const plx_field *field);
void plx_c_write_categories(FILE *out, const plx_pipeline *pipeline);
/* Lines of a comment, with each category's place, or else its unit. */
void plx_c_list_categories(FILE *out, const plx_field *field, bool by_unit);

/* test_vector.c. It reads the first rows of a table. The other two are for plx_c_float_entries. */
plx_status plx_c_take_tests(plx_c_export *self, const plx_data *data, const plx_listener *listener,
                            plx_error *err);
void plx_c_write_float_test(FILE *out, const plx_c_export *self);
void plx_c_write_float_sketch(FILE *out, const plx_c_export *self);
/* The value of a cell in a sketch: from the test vector, or else a typical one. */
double plx_c_example_value(const plx_c_export *self, size_t column);

/* literals.c */
typedef struct plx_c_literal {
    char text[40];
} plx_c_literal;

plx_c_literal plx_c_float(float value);
plx_c_literal plx_c_double(double value);
/* Any bytes, as a string that means only itself. */
void plx_c_write_string(FILE *out, const char *text);

/* Writes a table's items, a few to a line. A table that is `static const plx_flash` stays in an
 * AVR's program memory. */
typedef struct plx_c_list {
    FILE *out;
    size_t count, width;
} plx_c_list;

__attribute__((format(printf, 2, 3))) plx_c_list plx_c_list_open(FILE *out, const char *format,
                                                                 ...);
/* Starts the next item, and gives the stream to write it to. */
FILE *plx_c_item(plx_c_list *list);
void plx_c_list_close(plx_c_list *list);

/* The table plx_NAME, of floats; or of the narrowest unsigned type that holds `max`. */
plx_c_list plx_c_floats_open(FILE *out, const char *name);
plx_c_list plx_c_indices_open(FILE *out, const char *name, size_t max);
void plx_c_add_float(plx_c_list *list, float value);
void plx_c_add_index(plx_c_list *list, size_t value);
void plx_c_write_floats(FILE *out, const char *name, const float *values, size_t count);
/* A name and a number, such as weights3. */
plx_c_literal plx_c_numbered(const char *name, size_t n);

#endif
