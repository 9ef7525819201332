/* Writing a model as C99 that needs only <math.h>. */
#ifndef PLX_FORMATS_C_SOURCE_H
#define PLX_FORMATS_C_SOURCE_H

#include <stdio.h>

#include "models/model.h"
#include "plexa/operations.h"

/* Writes `static void plx_run(const float *inputs, float *outputs)` and all that it needs; for a
 * recurrent net, (float *memory, int has_started) come first. Every name that it defines starts
 * with plx_ or vf_. */
void plx_c_write_net(FILE *out, const plx_operations *net);
/* The first operation of a kind, or NULL. */
const plx_operation *plx_c_find(const plx_operations *net, const char *kind);

/* memory.c: the floats that a model keeps from one row to the next, if any, and then
 * `static void plx_step(memory, has_started, inputs, outputs)`, around plx_run. */
size_t plx_c_memory_size(const plx_model *model, const plx_operations *net);
void plx_c_write_step(FILE *out, const plx_model *model, size_t size);

/* functions.c: plx_softmax, plx_activation_NAME(s, b) and plx_output_NAME(a), where in use. */
void plx_c_write_functions(FILE *out, const plx_operations *net);

/* join.c */
void plx_c_write_join(FILE *out, const plx_operation *op);

/* pipeline.c: the declarations of NAME_predict and NAME_run, and their definitions. With a
 * memory of this many floats, those of NAME_step and NAME_run, which take a NAME_state. */
void plx_c_write_declarations(FILE *out, const plx_model *model, const char *name, size_t memory);
void plx_c_write_pipeline(FILE *out, const plx_model *model, const char *name, size_t memory);

/* projection.c: `static void plx_project(float *x, float *inputs)`, which spends x. */
void plx_c_write_projection(FILE *out, const plx_pipeline *pipeline);

/* encoding.c: the table plx_columns, and plx_encode, which sets a cell's units among zeros. */
void plx_c_write_encoding(FILE *out, const plx_pipeline *pipeline);

/* categories.c: the tables and the functions that find a cell's category. */
bool plx_c_takes_text(const plx_field *field);
void plx_c_write_categories(FILE *out, const plx_pipeline *pipeline);

/* literals.c */
typedef struct plx_c_literal {
    char text[40];
} plx_c_literal;

plx_c_literal plx_c_float(float value);
plx_c_literal plx_c_double(double value);
/* Any bytes, as a string that means only itself. */
void plx_c_write_string(FILE *out, const char *text);

/* Writes a table's items, a few to a line. */
typedef struct plx_c_list {
    FILE *out;
    size_t count;
} plx_c_list;

__attribute__((format(printf, 2, 3))) plx_c_list plx_c_list_open(FILE *out, const char *format,
                                                                 ...);
/* Starts the next item, and gives the stream to write it to. */
FILE *plx_c_item(plx_c_list *list);
void plx_c_list_close(plx_c_list *list);

#endif
