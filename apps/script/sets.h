/* The pattern sets that a program has loaded. */
#ifndef SCRIPT_SETS_H
#define SCRIPT_SETS_H

#include "script/machine.h"

/* A set as the net meets it: redistributed, cut into windows and remapped, a row a subpattern. */
typedef struct pattern_table {
    size_t count, n_inputs, n_outputs;
    float *inputs, *targets;
    uint32_t *classes;      /* of each row; NULL if the set has none */
    size_t n_places;        /* virtual patterns */
    size_t *first_rows;     /* of each place, and then `count` */
    plx_patterns *patterns; /* NULL if there are no targets */
    /* For order.c: the places, and the rows, in the order of the last epoch. */
    uint32_t *place_order, *row_order;
} pattern_table;

static inline plx_patterns_spec rows_of(const pattern_table *t) {
    return (plx_patterns_spec){.struct_size = sizeof(plx_patterns_spec),
                               .count = t->count,
                               .n_inputs = t->n_inputs,
                               .n_outputs = t->n_outputs,
                               .inputs = t->inputs,
                               .targets = t->targets};
}

typedef struct pattern_set {
    char *name;
    plx_snns_set *data;  /* NULL if the host has filled in the table itself */
    pattern_table table; /* zeroed until it is needed */
    struct pattern_set *next;
} pattern_set;

/* Makes it the current one. As in SNNS, shuffling then starts again from the file's order. */
void choose_set(machine *m, pattern_set *set);
void remove_set(machine *m, pattern_set *set);

/* table.c. The current set's table if it fits the net; else NULL, with the problem set. */
pattern_table *table_for_net(machine *m, bool needs_targets);
bool need_set(machine *m);
void free_table(pattern_table *table);

/* order.c. Draws the order of the rows for one pass; *order is NULL for that of the table. As in
 * SNNS, passes that do not learn draw one too. */
bool draw_order(machine *m, pattern_table *table, const uint32_t **order);

#endif
