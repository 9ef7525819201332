/* Inside plx_prototypes. A function of SNNS's is one of these, and a row in session.c. */
#ifndef PLX_SNNS_PROTOTYPES_SESSION_H
#define PLX_SNNS_PROTOTYPES_SESSION_H

#include "core/error.h"
#include "models/prototypes/art.h"
#include "models/prototypes/radial.h"
#include "plexa/prototypes.h"

enum { PLX_SNNS_PARAMETERS = 5 };

struct plx_prototypes {
    plx_net *net;
    plx_pool *pool;
    const char *learning; /* the function of the last epoch, or NULL */

    /* The call at hand. */
    plx_prototypes_call call;
    float p[PLX_SNNS_PARAMETERS];
    plx_samples samples;
    bool is_fresh;
    double error;
    plx_floats activations, outputs; /* of all units */

    plx_contest contest;
    plx_artmap artmap;
    plx_art2 art2;
    plx_floats descent, changes;
    size_t n_growths;
    bool is_done; /* dynamic LVQ has had a pass without a wrong pattern */
};

typedef plx_status plx_snns_function(plx_prototypes *self, plx_error *err);

/* Copies the output units' part of `outputs` to a pattern's row of the call's outputs. */
void plx_prototypes_answer(const plx_prototypes *self, size_t pattern, const float *outputs);

/* layered.c: the contest is read before these, and written after all but an update. */
plx_snns_function plx_snns_kohonen_const, plx_snns_kohonen_weights, plx_snns_kohonen_patterns,
    plx_snns_cpn_cube, plx_snns_cpn_sphere, plx_snns_cpn_patterns, plx_snns_rbf_weights,
    plx_snns_rbf_redo, plx_snns_rbf_kohonen, plx_snns_kohonen, plx_snns_cpn, plx_snns_rbf,
    plx_snns_dda, plx_snns_dlvq, plx_snns_kohonen_order, plx_snns_cpn_order, plx_snns_dlvq_order;
/* resonance.c */
plx_snns_function plx_snns_art1_weights, plx_snns_artmap_weights, plx_snns_art2_weights,
    plx_snns_art1, plx_snns_artmap, plx_snns_art2;

#endif
