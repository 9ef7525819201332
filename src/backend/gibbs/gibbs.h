/* What a device can do with one restricted Boltzmann machine. It keeps four layers of rows, each
 * with values and with the states that were last drawn. It is called with denormals flushed. */
#ifndef PLX_BACKEND_GIBBS_GIBBS_H
#define PLX_BACKEND_GIBBS_GIBBS_H

#include "graph/params.h"
#include "kernels/half_step.h"
#include "runtime/collectives.h"
#include "runtime/pool.h"

/* Its arrays are borrowed, and padded with 0 to whole panels. */
typedef struct plx_machine {
    size_t n_visible, n_hidden, most_rows;
    float *weights;    /* in panels, from the visible units to the hidden ones */
    float *biases;     /* the visible units', then the hidden ones' */
    float *velocity;   /* the weights', then the biases'; NULL without momentum */
    const float *base; /* the visible fields at a gain of 0 */
    bool is_gaussian, learns;
    plx_sigmoid sigmoid;
    uint64_t seed;
    const plx_collectives *peers; /* each has some rows of every batch */
} plx_machine;

static inline size_t plx_machine_weights(const plx_machine *m) {
    return plx_padded(m->n_visible) * plx_padded(m->n_hidden);
}

static inline size_t plx_machine_biases(const plx_machine *m) {
    return plx_padded(m->n_visible) + plx_padded(m->n_hidden);
}

static inline size_t plx_layer_width(const plx_machine *m, plx_layer layer) {
    return plx_is_hidden(layer) ? m->n_hidden : m->n_visible;
}

/* A step along data_share DATA^T DATA_HIDDEN - chain_share CHAIN^T CHAIN_HIDDEN, of their values.
 */
typedef struct plx_contrast {
    size_t n_data, n_chains;
    float data_share, chain_share;
    plx_gibbs_rates weights, biases;
} plx_contrast;

typedef struct plx_gibbs plx_gibbs;

typedef struct plx_gibbs_ops {
    void (*destroy)(plx_gibbs *self);
    /* Rows without padding. Putting sets both the values and the states. */
    void (*put)(plx_gibbs *self, plx_layer layer, const float *rows, size_t n_rows);
    plx_status (*get)(plx_gibbs *self, plx_layer layer, bool states, float *rows, size_t n_rows,
                      plx_error *err);
    void (*half_step)(plx_gibbs *self, const plx_half_step *step);
    void (*learn)(plx_gibbs *self, const plx_contrast *contrast);
    /* Brings the machine's arrays up to date. NULL if they always are. */
    plx_status (*store)(plx_gibbs *self, plx_error *err);
} plx_gibbs_ops;

struct plx_gibbs {
    const plx_gibbs_ops *ops;
    plx_machine machine;
    const char *name;
    float table[PLX_TABLE_ENTRIES + 1];
    plx_arena arena;
};

/* `auto` takes the CPU. The machine is copied. */
plx_status plx_gibbs_create(plx_gibbs **out, const char *device, const plx_machine *machine,
                            plx_pool *pool, plx_error *err);
void plx_gibbs_destroy(plx_gibbs *gibbs);

/* Each starts from a copy of `base`, and sets *out even if it fails later. */
plx_status plx_gibbs_on_cpu(plx_gibbs **out, const plx_gibbs *base, plx_pool *pool, plx_error *err);
plx_status plx_gibbs_on_gpu(plx_gibbs **out, const plx_gibbs *base, const char *device,
                            plx_error *err);
plx_status plx_gibbs_plainly(plx_gibbs **out, const plx_gibbs *base, plx_error *err);

#endif
