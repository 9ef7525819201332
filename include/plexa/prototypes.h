/* SNNS's functions for Kohonen maps, counterpropagation, radial basis functions, dynamic LVQ and
 * ART, by SNNS's names and on nets in SNNS's layouts. To learn such a model from a table instead,
 * give its kind to plx_model_create. */
#ifndef PLEXA_PROTOTYPES_H
#define PLEXA_PROTOTYPES_H

#include "plexa/net.h"

/* It holds what lasts from one epoch to the next, such as momentum. A new one is a fresh start. */
typedef struct plx_prototypes plx_prototypes;

typedef enum plx_prototypes_job {
    PLX_PROTOTYPES_INITIALISE = 0, /* such as "RBF_Weights" */
    PLX_PROTOTYPES_LEARN = 1,      /* one epoch, such as of "Kohonen"; it may add units */
    PLX_PROTOTYPES_UPDATE = 2      /* inference, such as by "ART1_Stable" */
} plx_prototypes_job;

typedef struct plx_prototypes_call {
    size_t struct_size;
    plx_prototypes_job job;
    const char *function;
    /* In SNNS's order; missing ones are 0. "Kohonen" writes its decayed learning rate and radius
     * back. */
    double *parameters;
    size_t n_parameters;
    uint64_t seed; /* for an initialisation that draws */

    size_t count;          /* of patterns, which some initialisations need too */
    const float *inputs;   /* count x the net's inputs */
    const float *targets;  /* count x its outputs; NULL where none are needed */
    const uint32_t *order; /* the pattern for each place of an epoch; the default is their own */

    double *error;      /* if given, it gets an epoch's error as SNNS reports it */
    float *outputs;     /* an update fills in count x the net's outputs, */
    float *activations; /* and, if given, each unit's activation for the last pattern */
} plx_prototypes_call;

/* A net in SNNS's layout for "ART1", "ART2" or "ARTMAP", still to be initialised. `sizes` has the
 * numbers of inputs and of categories, and for ARTMAP then those of the targets' module. */
PLX_API plx_status plx_net_create_art(plx_net **out, const char *family, const size_t *sizes,
                                      plx_error *err);

/* Whether plx_prototypes_run has such a function. */
PLX_API bool plx_prototypes_has(plx_prototypes_job job, const char *function);

typedef struct plx_prototypes_options {
    size_t struct_size;
    int64_t threads; /* the default is the calling thread alone */
} plx_prototypes_options;

/* The net must outlive it, and may be edited between calls. */
PLX_API plx_status plx_prototypes_create(plx_prototypes **out, plx_net *net,
                                         const plx_prototypes_options *options, plx_error *err);
PLX_API void plx_prototypes_destroy(plx_prototypes *prototypes);
PLX_API plx_status plx_prototypes_run(plx_prototypes *prototypes, const plx_prototypes_call *call,
                                      plx_error *err);

#endif
