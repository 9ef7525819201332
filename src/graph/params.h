/* A number for every weight and bias of a net. The net owns one such set, its weights; a trainer's
 * rule state and best weights are further sets of the same shape. Places never move or get reused,
 * so all sets stay valid through any edit. */
#ifndef PLX_GRAPH_PARAMS_H
#define PLX_GRAPH_PARAMS_H

#include <stdint.h>

#include "core/memory.h"

enum { PLX_SINGLES, PLX_BIASES, PLX_BUNDLES, PLX_N_PARTS };

/* It starts zeroed. Padding, and the places of what was removed, hold 0. */
typedef struct plx_params {
    plx_floats part[PLX_N_PARTS];
} plx_params;

/* A place in a plx_params: the part's first address plus the index within it. */
typedef uint32_t plx_address;
#define PLX_FIRST_BIAS 0x40000000u
#define PLX_FIRST_BUNDLED 0x80000000u
#define PLX_NOWHERE UINT32_MAX

static inline float *plx_param(const plx_params *params, plx_address address) {
    if (address >= PLX_FIRST_BUNDLED)
        return params->part[PLX_BUNDLES].at + (address - PLX_FIRST_BUNDLED);
    if (address >= PLX_FIRST_BIAS) return params->part[PLX_BIASES].at + (address - PLX_FIRST_BIAS);
    return params->part[PLX_SINGLES].at + address;
}

/* Gives `params` the shape of `model`. New places hold 0. */
bool plx_params_fit(plx_params *params, const plx_params *model);
/* Gives `to` the shape and the numbers of `from`. */
bool plx_params_clone(plx_params *to, const plx_params *from);
/* These four take sets of one shape. */
void plx_params_copy(plx_params *to, const plx_params *from);
void plx_params_swap(plx_params *a, plx_params *b);
double plx_params_dot(const plx_params *a, const plx_params *b);
/* to = x + factor y */
void plx_params_combine(plx_params *to, const plx_params *x, double factor, const plx_params *y);
void plx_params_scale(plx_params *params, double factor);
void plx_params_clear(plx_params *params);
bool plx_params_finite(const plx_params *params);
void plx_params_free(plx_params *params);

/* Dense weights lie in panels of 16 targets: [target / 16][source][target % 16], with the sources
 * padded to a multiple of 16. Every instruction set reads this one layout. */
enum { PLX_PANEL = 16 };

static inline size_t plx_padded(size_t count) { return plx_round_up(count, PLX_PANEL); }

static inline size_t plx_panel_index(size_t n_sources, size_t source, size_t target) {
    return (target / PLX_PANEL * plx_padded(n_sources) + source) * PLX_PANEL + target % PLX_PANEL;
}

/* Masks over such arrays have a bit for each place, so a word covers one row of a panel. */
static inline bool plx_mask_has(const uint16_t *mask, size_t index) {
    return mask && (mask[index / PLX_PANEL] >> index % PLX_PANEL & 1);
}

static inline void plx_mask_put(uint16_t *mask, size_t index, bool value) {
    unsigned bit = 1u << index % PLX_PANEL, word = mask[index / PLX_PANEL];
    mask[index / PLX_PANEL] = (uint16_t)(value ? word | bit : word & ~bit);
}

#endif
