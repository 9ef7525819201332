/* Inside a pattern set. */
#ifndef PLX_SNNS_FILES_SET_H
#define PLX_SNNS_FILES_SET_H

#include <stdio.h>

#include "data/dictionary.h"
#include "plexa/snns.h"
#include "snns/files/scanner.h"

enum { PLX_SNNS_INPUT, PLX_SNNS_OUTPUT, PLX_SNNS_N_SIDES };
enum { PLX_SNNS_MOST_DIMENSIONS = 2, PLX_SNNS_MOST_REMAP_PARAMETERS = 4 };

/* "input" and "output". */
extern const char *const plx_snns_sides[PLX_SNNS_N_SIDES];

/* Each side of a pattern is an array [d1][d2][width]. A dimension that it lacks counts as 1. */
typedef struct plx_snns_side {
    size_t width, n_dimensions;
    size_t most[PLX_SNNS_MOST_DIMENSIONS];
    size_t least[PLX_SNNS_MOST_DIMENSIONS]; /* of any pattern */
    size_t size[PLX_SNNS_MOST_DIMENSIONS],
        step[PLX_SNNS_MOST_DIMENSIONS]; /* 0 until they are set */
} plx_snns_side;

typedef struct plx_snns_pattern {
    size_t first[PLX_SNNS_N_SIDES]; /* among the values */
    uint32_t extent[PLX_SNNS_N_SIDES][PLX_SNNS_MOST_DIMENSIONS];
    uint32_t class_number;
} plx_snns_pattern;

typedef struct plx_snns_remap {
    const char *name;
    size_t n_parameters;
    float (*apply)(float value, const float *parameters); /* Norm is given the length */
} plx_snns_remap;

struct plx_snns_set {
    plx_snns_set_info info;
    char *path;
    plx_snns_side sides[PLX_SNNS_N_SIDES];
    plx_snns_pattern *patterns;
    float *values;
    size_t n_values;
    plx_dictionary words; /* the classes, in order of appearance */
    const char **class_names;
    size_t *shares;
    uint32_t *sequence; /* the virtual patterns; NULL without redistribution */
    const plx_snns_remap *remap;
    float remap_parameters[PLX_SNNS_MOST_REMAP_PARAMETERS];
};

bool plx_is_snns_patterns(const plx_input *input);
/* `options` is whole. */
plx_status plx_read_snns_set(plx_snns_set **out, const plx_input *input,
                             const plx_snns_set_options *options, plx_error *err);

/* Ten to a line, with as many digits as they need. The caller is in the C locale. */
void plx_snns_write_values(FILE *stream, const float *values, size_t count);

bool plx_is_snns_results(const plx_input *input);
plx_status plx_read_snns_results(plx_snns_results **out, const plx_input *input, plx_error *err);

#endif
