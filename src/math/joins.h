/* The arithmetic by which sites and units join their links, for the CPU and the GPU alike. */
#ifndef PLX_MATH_JOINS_H
#define PLX_MATH_JOINS_H

#include "math/vec.h"

/* How a unit gathers its links into the one number s. */
typedef enum plx_gather {
    PLX_GATHER_SUM,
    PLX_GATHER_UNINHIBITED, /* the sum, less any site named Inhibit */
    PLX_GATHER_PRODUCT,
    PLX_GATHER_LEAST,    /* of output + weight */
    PLX_GATHER_DISTANCE, /* the sum of (output - weight)^2, or of the sites */
    PLX_GATHER_RADIAL,   /* the same, over direct links alone */
    PLX_GATHER_LAST_WEIGHT
} plx_gather;

typedef enum plx_site_function {
    PLX_SITE_SUM,
    PLX_SITE_PI,
    PLX_SITE_PRODUCT,
    PLX_SITE_MAX,
    PLX_SITE_MIN,
    PLX_SITE_AT_LEAST_1,
    PLX_SITE_AT_LEAST_2,
    PLX_SITE_AT_MOST_0,
    PLX_SITE_RECIPROCAL
} plx_site_function;

/* A site's running value starts at 0, and takes its links one by one. */
PLX_INLINE float plx_site_add(plx_site_function function, float so_far, float weight, float output,
                              bool is_first) {
    float term = function == PLX_SITE_PI ? output : weight * output;
    if (is_first) return term;
    switch (function) {
    case PLX_SITE_PI:
    case PLX_SITE_PRODUCT: return so_far * term;
    case PLX_SITE_MAX: return term > so_far || isnan(term) ? term : so_far;
    case PLX_SITE_MIN: return term < so_far || isnan(term) ? term : so_far;
    default: return so_far + term;
    }
}

PLX_INLINE float plx_site_finish(plx_site_function function, float value) {
    switch (function) {
    case PLX_SITE_AT_LEAST_1: return value >= 1 ? 1.0f : 0.0f;
    case PLX_SITE_AT_LEAST_2: return value >= 2 ? 1.0f : 0.0f;
    case PLX_SITE_AT_MOST_0: return value <= 0 ? 1.0f : 0.0f;
    case PLX_SITE_RECIPROCAL: return value == 0 ? 0 : 1 / value;
    default: return value;
    }
}

/* What a direct link gives to its unit. */
PLX_INLINE float plx_link_term(plx_gather how, float weight, float output) {
    switch (how) {
    case PLX_GATHER_LEAST: return output + weight;
    case PLX_GATHER_DISTANCE:
    case PLX_GATHER_RADIAL: return (output - weight) * (output - weight);
    default: return weight * output;
    }
}

PLX_INLINE float plx_join(plx_gather how, float so_far, float term, bool is_first) {
    if (how == PLX_GATHER_PRODUCT) return so_far * term;
    if (how == PLX_GATHER_LEAST) return is_first || term < so_far || isnan(term) ? term : so_far;
    return so_far + term;
}

#endif
