/* SNNS spells an ART model out as a net with control units, which the closed forms never run. A
 * wiring describes such a net once, to build it, to check it and to find its trained weights. */
#ifndef PLX_MODELS_PROTOTYPES_WIRING_H
#define PLX_MODELS_PROTOTYPES_WIRING_H

#include "graph/net.h"

enum { PLX_MAX_GROUPS = 48, PLX_MAX_WIRES = 96 };

/* Neighbouring units that do the same job. */
typedef struct plx_group {
    char name[8];
    const char *activation, *output;
    plx_role role;
    bool is_layer; /* its units' names are numbered */
    size_t first, count;
} plx_group;

typedef struct plx_wire {
    int target, source; /* groups */
    bool is_full;       /* all to all; otherwise each to the one of the same index */
    float weight;
    /* For trained links: the weight from unit s to unit t is trained[s by_source + t by_target]. */
    float *trained;
    size_t by_source, by_target;
    char site[28]; /* empty for direct links */
    const char *site_function;
} plx_wire;

typedef struct plx_wiring {
    const char *title, *update; /* SNNS's learning and update functions */
    plx_group groups[PLX_MAX_GROUPS];
    plx_wire wires[PLX_MAX_WIRES];
    size_t n_groups, n_wires, n_units;
} plx_wiring;

/* Its units follow those of the groups so far. */
void plx_wiring_add(plx_wiring *wiring, plx_group group);

typedef enum plx_act_mode { PLX_READ_TRAINED, PLX_WRITE_TRAINED, PLX_WRITE_ALL } plx_act_mode;

/* Fails unless the net is wired so. Reading leaves it as it is. */
plx_status plx_wiring_activation(const plx_wiring *wiring, plx_net *net, plx_act_mode way,
                                 plx_error *err);

/* The same, but a net with another number of units is first laid out anew. */
plx_status plx_wiring_write(const plx_wiring *wiring, plx_net *net, plx_act_mode way,
                            plx_error *err);

/* How many units of a role follow each other from *next on, after any others; *next goes past them.
 */
size_t plx_next_run(const plx_net *net, plx_role role, size_t *next);
void plx_set_biases(plx_net *net, size_t first, size_t count, float bias);

#endif
