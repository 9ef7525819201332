/* SNNS's networks, pattern sets and result files, in SNNS's own terms. To simply use such a file,
 * call plx_model_load or plx_data_open. Everything here is numbered from 0, unless it says not. */
#ifndef PLEXA_SNNS_H
#define PLEXA_SNNS_H

#include "plexa/net.h"
#include "plexa/patterns.h"

/* Reads a .net file, also gzipped. A unit's `act` becomes its `initial`. The header goes into the
 * attributes "name", "rule" and "update" (absent in old files), and under PruningFeedForward also
 * "pruning" and "subordinate_rule". Unknown functions are kept, and refuse to run. */
PLX_API plx_status plx_snns_load_net(plx_net **out, const char *path, plx_error *err);

typedef struct plx_snns_save_options {
    size_t struct_size;
    const float *activations; /* one for each unit; the default is the initial ones */
    /* Keep every digit, and the order of the file that was loaded. The default is to do as SNNS
     * does: round to five decimals, and reverse each list of links and sites. */
    bool exact;
    plx_listener listener; /* warned of what the file cannot hold */
} plx_snns_save_options;

/* Fails with PLX_ERR_UNSUPPORTED if SNNS could not compute the net, as with relu units. */
PLX_API plx_status plx_snns_save_net(const plx_net *net, const char *path,
                                     const plx_snns_save_options *options, plx_error *err);

/* 1 to 9 for i, o, h, d, s, si, so, sh and sd; 0 if there is no such unit. Kind s is PLX_CONSTANT,
 * and all from 5 on are `frozen`. */
PLX_API int plx_snns_unit_kind(const plx_net *net, plx_unit unit);

/* Gives an activation function to all units of a kind, or with 0 to all. They lose their type.
 * Link handles may change. */
PLX_API plx_status plx_snns_set_activation(plx_net *net, int kind, const char *activation,
                                           plx_error *err);

/* Calls `visit` for each unit by rising number, with its incoming links in the order in which SNNS
 * holds them: the reverse of the file's. `visit` may change weights and biases, but nothing else.
 */
typedef void (*plx_snns_visit_fn)(void *context, plx_unit unit, const plx_link *links,
                                  size_t count);
PLX_API plx_status plx_snns_visit_links(const plx_net *net, plx_snns_visit_fn visit, void *context,
                                        plx_error *err);

/* SNNS's associative memories. `function` is SNNS's name, and `parameters` has three numbers, in
 * SNNS's order. Of `rows` they read the counts, `inputs` and `targets`.
 *
 * This stores the rows in the links that exist, by Hebb, ClippHebb, Hebb_Fixed_Act or PseudoInv. A
 * unit that the rows give no value has its one of `activations`, or with NULL its initial one. */
PLX_API plx_status plx_snns_store(plx_net *net, const char *function, const double *parameters,
                                  const plx_patterns_spec *rows, const float *activations,
                                  plx_error *err);
/* Learns the rows in turn, by Hebbian or RM_delta, in a net of n inputs and then n memory units.
 * `activations` and `outputs` have each unit's state, which runs on from row to row. The squared
 * errors are added to *error. */
PLX_API plx_status plx_snns_associate(plx_net *net, const char *function, const double *parameters,
                                      const plx_patterns_spec *rows, float *activations,
                                      float *outputs, double *error, plx_error *err);

/* A pattern set: the *stored* patterns of a .pat file. Redistribution picks a *virtual* sequence
 * from them, and windows cut each into subpatterns. Threads may share a set that nobody changes. */
typedef struct plx_snns_set plx_snns_set;

typedef struct plx_snns_set_options {
    size_t struct_size;
    size_t n_inputs, n_outputs; /* the net's; needed only for a file without a header */
} plx_snns_set_options;

PLX_API plx_status plx_snns_set_load(plx_snns_set **out, const char *path,
                                     const plx_snns_set_options *options, plx_error *err);
/* Writes the stored patterns, with the present redistribution and remap function. */
PLX_API plx_status plx_snns_set_save(const plx_snns_set *set, const char *path, plx_error *err);
PLX_API void plx_snns_set_destroy(plx_snns_set *set);

typedef struct plx_snns_set_info {
    size_t n_patterns; /* virtual ones: batchman's PAT */
    size_t n_stored;
    size_t n_input_dimensions, n_output_dimensions; /* variable ones: 0, 1 or 2 */
    size_t n_classes;
    const char *const *class_names; /* in byte order */
    const size_t *shares;           /* one for each class */
    bool is_redistributed;
    const char *remap; /* "None" for none */
} plx_snns_set_info;

/* It lasts as long as the set, and follows its changes. */
PLX_API const plx_snns_set_info *plx_snns_set_describe(const plx_snns_set *set);

/* `numbers` holds four for each dimension, as setSubPattern takes them: input size, input step,
 * output size, output step. Those of dimensions that a part lacks are ignored. */
PLX_API plx_status plx_snns_set_windows(plx_snns_set *set, const size_t *numbers,
                                        size_t n_dimensions, plx_error *err);
/* Missing parameters are 0, and spare ones are ignored. "None" switches it off. */
PLX_API plx_status plx_snns_set_remap(plx_snns_set *set, const char *function,
                                      const double *parameters, size_t count, plx_error *err);
/* Sets the first `count` classes' shares; the others keep theirs. Failure changes nothing. */
PLX_API plx_status plx_snns_set_redistribute(plx_snns_set *set, bool on, const size_t *shares,
                                             size_t count, plx_error *err);

/* How many values a subpattern's input and target have. Fails if the set needs windows and has
 * none, or if one is larger than a pattern. */
PLX_API plx_status plx_snns_set_widths(const plx_snns_set *set, size_t *n_inputs, size_t *n_outputs,
                                       plx_error *err);

/* The stored pattern at a place of the virtual sequence; SIZE_MAX past its end. */
PLX_API size_t plx_snns_set_pick(const plx_snns_set *set, size_t place);
/* These three take a stored pattern. Without classes, the class is SIZE_MAX. The count is 0 where
 * plx_snns_set_widths fails. The target comes remapped; either array may be NULL. */
PLX_API size_t plx_snns_set_class(const plx_snns_set *set, size_t pattern);
PLX_API size_t plx_snns_set_subpattern_count(const plx_snns_set *set, size_t pattern);
PLX_API plx_status plx_snns_set_fetch(const plx_snns_set *set, size_t pattern, size_t subpattern,
                                      float *input, float *target, plx_error *err);

/* What a .res file holds: `count` records, one for each subpattern. Its numbers are from 1. */
typedef struct plx_snns_results {
    size_t struct_size;
    size_t count, n_inputs, n_outputs;
    size_t first_pattern, last_pattern;
    const uint32_t *patterns, *subpatterns; /* each record's stored pattern, and its place in it */
    const float *inputs;                    /* count x n_inputs; NULL if they are left out */
    const float *targets;                   /* count x n_outputs; NULL if they are left out */
    const float *outputs;                   /* count x n_outputs */
} plx_snns_results;

/* Appending adds a header too, and makes the file if there is none. */
PLX_API plx_status plx_snns_results_save(const plx_snns_results *results, const char *path,
                                         bool append, plx_error *err);
/* "-" is standard input. Appended parts are joined, and must be alike. */
PLX_API plx_status plx_snns_results_load(plx_snns_results **out, const char *path, plx_error *err);
/* For what plx_snns_results_load made. */
PLX_API void plx_snns_results_destroy(plx_snns_results *results);

#endif
