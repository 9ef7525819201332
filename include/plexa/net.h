/* A net is a directed graph of units, sites and links, with its weights. Any number of threads may
 * read or run it while nobody edits or trains it. Runners and trainers follow edits by themselves.
 */
#ifndef PLEXA_NET_H
#define PLEXA_NET_H

#include "plexa/base.h"

typedef struct plx_net plx_net;

/* Units are numbered from 0 as they are added. A row's values go to the input units, and
 * predictions come from the output units, by rising number. */
typedef uint32_t plx_unit;

/* Handles, good until the site or link is removed. 0 is none. They are not stored in files. */
typedef uint32_t plx_site;
typedef uint64_t plx_link;

typedef enum plx_role {
    PLX_HIDDEN = 0,
    PLX_INPUT = 1,
    PLX_OUTPUT = 2,
    PLX_DUAL = 3,    /* both an input and an output */
    PLX_CONSTANT = 4 /* learning and the topological order leave it its initial activation */
} plx_role;

/* For layer normalisation, give each unit of a group of "layer-norm" units one link, its gain, to a
 * unit that has the activation. */
typedef struct plx_unit_spec {
    size_t struct_size;
    plx_role role;
    bool frozen;            /* learning leaves its bias and incoming weights alone */
    const char *activation; /* from PLX_ACTIVATIONS; the default is "logistic" */
    const char *output;     /* from PLX_OUTPUT_FUNCTIONS; the default is "identity" */
    const char *name;
    float bias;
    float initial;   /* the activation before the first update */
    uint32_t group;  /* neighbours of one group are one softmax, or one normalised layer */
    int32_t x, y, z; /* where to draw it */
} plx_unit_spec;

typedef struct plx_site_info {
    size_t struct_size;
    const char *name;
    const char *function;
    uint64_t unit;
} plx_site_info;

typedef struct plx_link_info {
    size_t struct_size;
    plx_unit source, target;
    plx_site site; /* 0 for a direct link */
    bool frozen;
    double weight;
} plx_link_info;

/* The last n_columns inputs of some rows, as CSR, for categories and other inputs that are mostly
 * 0. Row i has values[n] in columns[n], for n from starts[i] up to starts[i + 1]. Only the weights
 * of those columns are read. */
typedef struct plx_sparse_rows {
    size_t n_columns;
    const uint64_t *starts;
    const uint32_t *columns; /* from 0; one that comes twice in a row has the sum of its values */
    const float *values;     /* NULL for all 1 */
} plx_sparse_rows;

PLX_API plx_status plx_net_create(plx_net **out, plx_error *err);

/* Fully connected layers of sizes[0] inputs to sizes[n_layers - 1] outputs, all weights 0. */
PLX_API plx_status plx_net_create_layered(plx_net **out, const size_t *sizes, size_t n_layers,
                                          const char *hidden_activation,
                                          const char *output_activation, plx_error *err);
PLX_API void plx_net_destroy(plx_net *net);

PLX_API size_t plx_net_unit_count(const plx_net *net);
PLX_API size_t plx_net_input_count(const plx_net *net);
PLX_API size_t plx_net_output_count(const plx_net *net);
PLX_API size_t plx_net_link_count(const plx_net *net);

/* Text that is stored with the net, by key; NULL is none, and removes it. Plexa reads "name",
 * "rule" (the optimizer that the net's file names) and "update" (from PLX_UPDATES). */
PLX_API const char *plx_net_attribute(const plx_net *net, const char *key);
PLX_API plx_status plx_net_set_attribute(plx_net *net, const char *key, const char *value,
                                         plx_error *err);

/* Adds `count` identical units. `first` may be NULL, as may every such result below. */
PLX_API plx_status plx_net_add_units(plx_net *net, size_t count, const plx_unit_spec *spec,
                                     plx_unit *first, plx_error *err);
/* The caller sets spec->struct_size. The strings last until the unit is changed or removed. */
PLX_API plx_status plx_net_get_unit(const plx_net *net, plx_unit unit, plx_unit_spec *spec,
                                    plx_error *err);
PLX_API plx_status plx_net_set_unit(plx_net *net, plx_unit unit, const plx_unit_spec *spec,
                                    plx_error *err);
/* Its sites and links go with it, and the units above it move down by one number. */
PLX_API plx_status plx_net_remove_unit(plx_net *net, plx_unit unit, plx_error *err);

/* A site joins its links by a function from PLX_SITE_FUNCTIONS (the default is "sum"), and its
 * value enters the unit as one more input of weight 1. */
PLX_API plx_status plx_net_add_site(plx_net *net, plx_unit unit, const char *name,
                                    const char *function, plx_site *site, plx_error *err);
/* The unit's first site of that name, or 0. */
PLX_API plx_site plx_net_find_site(const plx_net *net, plx_unit unit, const char *name);
PLX_API plx_status plx_net_get_site(const plx_net *net, plx_site site, plx_site_info *info,
                                    plx_error *err);

/* Links every unit of one range to every unit of another, at 4 bytes a link. weights[s * n_targets
 * + t] joins source s to target t; NULL gives zeros. */
PLX_API plx_status plx_net_connect(plx_net *net, plx_unit first_source, size_t n_sources,
                                   plx_unit first_target, size_t n_targets, const float *weights,
                                   plx_error *err);
/* One link, to the target itself (site 0) or to one of its sites. Two units may be linked twice. */
PLX_API plx_status plx_net_add_link(plx_net *net, plx_unit source, plx_unit target, plx_site site,
                                    float weight, plx_link *link, plx_error *err);

/* The link after `link`, the first after 0, and 0 after the last. `link` may have been removed. */
PLX_API plx_link plx_net_next_link(const plx_net *net, plx_link link);
/* The first link from source to target, or 0. It searches, so keep the handles that you reuse. */
PLX_API plx_link plx_net_find_link(const plx_net *net, plx_unit source, plx_unit target);
PLX_API plx_status plx_net_get_link(const plx_net *net, plx_link link, plx_link_info *info,
                                    plx_error *err);
PLX_API plx_status plx_net_set_weight(plx_net *net, plx_link link, float weight, plx_error *err);
PLX_API plx_status plx_net_freeze_link(plx_net *net, plx_link link, bool frozen, plx_error *err);
PLX_API plx_status plx_net_remove_link(plx_net *net, plx_link link, plx_error *err);

/* Draws every weight and bias that is not frozen uniformly from -range to range. With a range of 0
 * each unit gets sqrt(6 / (fan-in + fan-out)), after Glorot and Bengio (2010). */
PLX_API plx_status plx_net_randomize(plx_net *net, uint64_t seed, float range, plx_error *err);

#endif
