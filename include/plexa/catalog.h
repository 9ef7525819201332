/* The library's tables: what can be named, with its parameters and a line of help. */
#ifndef PLEXA_CATALOG_H
#define PLEXA_CATALOG_H

#include "plexa/base.h"

typedef enum plx_table {
    PLX_RULES = 0, /* the optimizers */
    PLX_ACTIVATIONS = 1,
    PLX_OUTPUT_FUNCTIONS = 2,
    PLX_SITE_FUNCTIONS = 3,
    PLX_MODEL_KINDS = 4,
    PLX_DEVICES = 5,
    PLX_UPDATES = 6,
    PLX_LINK_FUNCTIONS = 7,
    PLX_PRUNING_METHODS = 8,
    PLX_LOSSES = 9,
    PLX_SCHEDULES = 10,        /* of the learning rate; the setting "schedule" is a row's number */
    PLX_GRADIENTS = 11,        /* where they come from; the setting "gradient" is a row's number */
    PLX_TRAINING_SETTINGS = 12 /* one row, whose parameters go with any optimizer */
} plx_table;

typedef struct plx_parameter {
    const char *name;
    double fallback;    /* the default; NaN where it is drawn from the data */
    double least, most; /* min and max */
    const char *help;
} plx_parameter;

typedef struct plx_entry {
    const char *name;
    const char *snns_name; /* accepted wherever the name is; NULL if SNNS has no such thing */
    const char *help;
    const plx_parameter *parameters;
    size_t n_parameters;
    /* NULL, or for each parameter: NULL, or the names of its values 0, 1, 2..., as in "no|yes". */
    const char *const *words;
    const char *aliases; /* NULL, or the names that other libraries use, as in "mse|l2" */
    const char *details; /* NULL, or paragraphs on its method, outputs and limits */
} plx_entry;

/* A table's rows from 0 on, then NULL. */
PLX_API const plx_entry *plx_catalog_entry(plx_table table, size_t index);
/* Finds a row by its name, SNNS name or alias, in any case. The error suggests the nearest name. */
PLX_API plx_status plx_catalog_find(plx_table table, const char *name, size_t *index,
                                    plx_error *err);
/* The one of `names` that `name` is most likely a typo or an abbreviation of; NULL if none is. */
PLX_API const char *plx_nearest_name(const char *name, const char *const *names, size_t count);

/* Looks for a device from PLX_DEVICES, and describes what it found in a line of `size` bytes at
 * most. If the device cannot be used here, the error says why. */
PLX_API plx_status plx_device_probe(const char *device, char *text, size_t size, plx_error *err);

/* Checks a device against the reference interpreter on seeded random nets: inference, and a short
 * training with each optimizer. The listener gets a note for each check that passes. */
PLX_API plx_status plx_selftest(const char *device, const plx_listener *listener, plx_error *err);

/* For measuring parallelism on any machine. A trainer, fit or runner that this thread starts from
 * now on cuts its work up as for its threads (64 for PLX_ALL_CORES), but runs it all on this one.
 * It adds to *seconds the processor time of the tasks that are not on the longest path. NULL ends
 * that. */
PLX_API void plx_measure_overlap(double *seconds);

#endif
