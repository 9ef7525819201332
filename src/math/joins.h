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

/* Distances, and the last weight, learn as if they were sums. */
PLX_INLINE bool plx_has_partials(plx_gather how) { return how <= PLX_GATHER_LEAST; }

/* A port is a site's function, or one of these. */
enum { PLX_PORT_DIRECT = PLX_SITE_RECIPROCAL + 1, PLX_PORT_IGNORED };

/* A unit is its plx_gather, its count of ports, and each port with its count of links. */
typedef struct plx_join_links {
    const PLX_GLOBAL uint32_t *ports, *slots;
    const PLX_GLOBAL float *weights, *row;
} plx_join_links;

/* What joins terms keeps the product of those that are not 0, so that a product's derivative needs
 * no division by 0. */
typedef struct plx_joined {
    float value, nonzero;
    uint32_t n_zeros;
} plx_joined;

PLX_INLINE void plx_note_term(plx_joined *joined, float term) {
    joined->nonzero *= term == 0 ? 1.0f : term;
    joined->n_zeros += term == 0;
}

PLX_INLINE float plx_product_derivative(plx_joined joined, float term) {
    if (term == 0) return joined.n_zeros == 1 ? joined.nonzero : 0;
    return joined.n_zeros ? 0 : joined.nonzero / term;
}

PLX_INLINE plx_joined plx_join_site(plx_site_function function, plx_join_links links,
                                    uint32_t first, uint32_t end) {
    plx_joined site = {0, 1, 0};
    for (uint32_t n = first; n < end; n++) {
        float weight = links.weights[n], output = links.row[links.slots[n]];
        site.value = plx_site_add(function, site.value, weight, output, n == first);
        plx_note_term(&site, function == PLX_SITE_PI ? output : weight * output);
    }
    return site;
}

/* The unit's s is in `value`. */
PLX_INLINE plx_joined plx_join_unit(plx_join_links links) {
    plx_gather how = (plx_gather)links.ports[0];
    plx_joined unit = {how == PLX_GATHER_PRODUCT ? 1.0f : 0.0f, 1, 0};
    for (uint32_t p = 1, first = 0, n_terms = 0; p <= links.ports[1]; p++) {
        uint32_t port = links.ports[2 * p], end = first + links.ports[2 * p + 1];
        if (how == PLX_GATHER_LAST_WEIGHT) {
            if (end) unit.value = links.weights[end - 1];
        } else if (port == PLX_PORT_DIRECT) {
            for (uint32_t n = first; n < end; n++) {
                float term = plx_link_term(how, links.weights[n], links.row[links.slots[n]]);
                unit.value = plx_join(how, unit.value, term, !n_terms++);
                plx_note_term(&unit, term);
            }
        } else if (port != PLX_PORT_IGNORED) {
            plx_site_function function = (plx_site_function)port;
            float term =
                plx_site_finish(function, plx_join_site(function, links, first, end).value);
            unit.value = plx_join(how, unit.value, term, !n_terms++);
            plx_note_term(&unit, term);
        }
        first = end;
    }
    return unit;
}

PLX_INLINE float plx_unit_derivative(plx_gather how, plx_joined unit, float term) {
    if (how == PLX_GATHER_PRODUCT) return plx_product_derivative(unit, term);
    return how != PLX_GATHER_LEAST || term == unit.value ? 1.0f : 0.0f;
}

/* Steps have the derivative 1, as among the activations. */
PLX_INLINE float plx_site_derivative(plx_site_function function, plx_joined site, float term) {
    switch (function) {
    case PLX_SITE_PI:
    case PLX_SITE_PRODUCT: return plx_product_derivative(site, term);
    case PLX_SITE_MAX:
    case PLX_SITE_MIN: return term == site.value ? 1.0f : 0.0f;
    case PLX_SITE_RECIPROCAL: return site.value == 0 ? 0 : -1 / (site.value * site.value);
    default: return 1;
    }
}

/* The derivatives of s by each link's weight and by its source. */
PLX_INLINE void plx_join_partials(plx_join_links links, plx_joined unit,
                                  PLX_GLOBAL float *by_weight, PLX_GLOBAL float *by_source) {
    plx_gather how = (plx_gather)links.ports[0];
    for (uint32_t p = 1, n = 0; p <= links.ports[1]; p++) {
        uint32_t port = links.ports[2 * p], end = n + links.ports[2 * p + 1];
        plx_site_function function = (plx_site_function)port;
        plx_joined site = plx_join_site(function, links, n, port < PLX_PORT_DIRECT ? end : n);
        for (; n < end; n++) {
            float weight = links.weights[n], output = links.row[links.slots[n]], factor;
            if (port == PLX_PORT_IGNORED)
                factor = 0;
            else if (!plx_has_partials(how))
                factor = 1;
            else if (port == PLX_PORT_DIRECT)
                factor = plx_unit_derivative(how, unit, plx_link_term(how, weight, output));
            else
                factor = plx_unit_derivative(how, unit, plx_site_finish(function, site.value)) *
                         plx_site_derivative(function, site,
                                             port == PLX_SITE_PI ? output : weight * output);
            bool is_added = port == PLX_PORT_DIRECT && how == PLX_GATHER_LEAST;
            by_weight[n] = port == PLX_SITE_PI ? 0 : is_added ? factor : factor * output;
            by_source[n] = port == PLX_SITE_PI || is_added ? factor : factor * weight;
        }
    }
}

#endif
