/* Writing a model as C99 that needs only <math.h>. */
#ifndef PLX_FORMATS_C_SOURCE_H
#define PLX_FORMATS_C_SOURCE_H

#include <stdio.h>

#include "graph/fan_in.h"
#include "models/model.h"

/* A net laid out for that: one array of values, which the code fills from the front. */
typedef struct plx_c_net {
    const plx_net *net;
    plx_fan_in links;
    plx_unit *order; /* by place: the inputs, the constants, then each unit after its sources */
    uint32_t *place; /* by unit */
    size_t n_given, n_places;
    plx_unit *sources; /* scratch */
} plx_c_net;

/* Fails for a net that a pure function cannot compute. */
plx_status plx_c_net_open(plx_c_net *self, const plx_net *net, plx_error *err);
void plx_c_net_close(plx_c_net *self);

/* Writes `static void plx_run(const float *inputs, float *outputs)` and all that it needs. Every
 * name that it defines starts with plx_ or vf_. */
plx_status plx_c_write_net(FILE *out, plx_c_net *self, plx_error *err);

extern const char plx_c_softmax[];
/* delays.c: the same for a net with shared weights. */
plx_status plx_c_write_delay_net(FILE *out, plx_c_net *self, plx_error *err);

/* memory.c: what a model keeps from one row to the next. */
typedef struct plx_c_memory {
    const plx_model *model;
    size_t size;   /* floats; 0 for none */
    plx_net *flat; /* for a recurrent net: one step of it. The caller destroys it in any case. */
    bool by_contexts;
} plx_c_memory;

plx_status plx_c_memory_open(plx_c_memory *memory, const plx_model *model, plx_error *err);
/* Writes `static void plx_step(memory, has_started, inputs, outputs)`, around plx_run. */
void plx_c_write_step(FILE *out, const plx_c_memory *memory);

/* functions.c: plx_activation_NAME(s, b) and plx_output_NAME(a), for the units in use. */
void plx_c_write_functions(FILE *out, const plx_c_net *self);
const char *plx_c_transfer_name(const plx_unit_record *unit);
const char *plx_c_output_name(const plx_unit_record *unit);

/* irregular.c: statements that set `s` for a unit that is more than a weighted sum, and `window`
 * for one that has one. */
void plx_c_write_gathering(FILE *out, plx_c_net *self, plx_unit unit);

/* pipeline.c: the declarations of NAME_predict and NAME_run, and their definitions. With a
 * memory of so many floats, those of NAME_step and NAME_run, which take a NAME_state. */
void plx_c_write_declarations(FILE *out, const plx_model *model, const char *name, size_t memory);
void plx_c_write_pipeline(FILE *out, const plx_model *model, const char *name, size_t memory);

/* projection.c: `static void plx_project(float *x, float *inputs)`, which spends x. */
void plx_c_write_projection(FILE *out, const plx_pipeline *pipeline);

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
