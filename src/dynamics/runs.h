/* Sets of units as runs of numbers, so that the work on one does not depend on the net's size. */
#ifndef PLX_DYNAMICS_RUNS_H
#define PLX_DYNAMICS_RUNS_H

#include "data/dictionary.h"
#include "plexa/net.h"

/* It starts zeroed. The edges rise: edges[2i] is in the set, up to edges[2i + 1], which is not. */
typedef struct plx_runs {
    plx_unit *edges;
    size_t count, capacity;
} plx_runs;

/* Bit (in a) + 2 (in b) says whether a unit is in the result. */
typedef enum plx_combination {
    PLX_A_WITHOUT_B = 0x2,
    PLX_A_AND_B = 0x8,
    PLX_A_OR_B = 0xe
} plx_combination;

/* These give false, and change nothing, if memory runs out. What is appended lies past the rest. */
bool plx_runs_append(plx_runs *runs, size_t first, size_t end);
bool plx_runs_combine(plx_runs *a, const plx_runs *b, plx_combination how);

/* The units of each name. It starts zeroed. */
typedef struct plx_name_index {
    plx_dictionary names;
    plx_runs *units; /* by the name's number */
    size_t n_names, capacity, n_units;
    uint64_t naming_version;
} plx_name_index;

/* Takes in the units that are new, or all of them after a renaming or a removal. */
bool plx_name_index_follow(plx_name_index *index, const plx_net *net);
/* NULL if no unit has the name. */
const plx_runs *plx_name_index_find(const plx_name_index *index, const char *name, size_t length);
void plx_name_index_free(plx_name_index *index);

#endif
