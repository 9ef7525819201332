/* Inside a Hopfield net. */
#ifndef PLX_MODELS_HOPFIELD_H
#define PLX_MODELS_HOPFIELD_H

#include "core/memory.h"
#include "kernels/cpu/hopfield.h"
#include "plexa/dataflow.h"
#include "plexa/hopfield.h"
#include "runtime/pool.h"

enum { PLX_MAX_HOPFIELD_UNITS = 32768, PLX_MAX_MEMORIES = 1000000 };

/* Some units' fields, kept up to date as the state changes. It starts at a multiple of 64. */
typedef struct plx_band {
    size_t first, width;
    float *fields;
    uint64_t *seen;     /* the whole state that the fields belong to */
    unsigned updates;   /* by flips alone, since they were last summed afresh */
    const float **rows; /* scratch */
} plx_band;

/* What one thread needs. */
typedef struct plx_recaller {
    plx_band band;
    plx_vote vote;
    uint64_t *states[3]; /* now, next, and the one before now */
} plx_recaller;

struct plx_hopfield {
    size_t n_units, width, n_words; /* the width is padded to 16 */
    /* A row for each source, and then a row of zeros. The true weights are `scale` times these:
     * Hebbian ones stay whole numbers, so that a field of 0 is exactly 0. */
    float *rows;
    double scale;
    float *biases, *resting; /* `resting` is the fields when all units are -1 */
    uint64_t *patterns;
    uint32_t *columns; /* NULL, or the patterns again, as plx_vote has them */
    size_t n_patterns;
    bool is_hebbian; /* the rows follow from the patterns by Hebb's rule */

    const plx_hopfield_kernels *kernels;
    const char *device;
    plx_pool *pool;
    plx_recaller *recallers;    /* one for each worker */
    plx_flow *flow;             /* NULL where threads would not pay within one recall */
    const plx_cluster *cluster; /* NULL, or its ranks have a band each */
    size_t n_bands;
    uint32_t *order;
    plx_arena arena;
};

static inline bool plx_bit(const uint64_t *bits, size_t i) { return bits[i / 64] >> i % 64 & 1; }

/* A net with room for patterns, all 0. Fill it in, then call plx_hopfield_finish. */
plx_status plx_hopfield_begin(plx_hopfield **out, size_t n_units, size_t n_patterns,
                              int64_t threads, plx_error *err);
/* storage.c. Sets the rows from the patterns. */
plx_status plx_hopfield_store(plx_hopfield *net, plx_storage storage, plx_error *err);
void plx_hopfield_finish(plx_hopfield *net);

/* recall.c: the order of asynchronous updates. */
void plx_hopfield_draw_order(uint32_t *order, size_t count, uint64_t seed);

/* fields.c */
void plx_band_start(const plx_hopfield *net, plx_band *band, size_t number, size_t n_bands);
void plx_band_follow(const plx_hopfield *net, plx_band *band, const uint64_t *state);
/* The band's words of the next state. */
void plx_band_step(const plx_hopfield *net, plx_band *band, const uint64_t *state, uint64_t *next);
size_t plx_count_differences(const uint64_t *a, const uint64_t *b, size_t n_words);
/* Counts a step in which this many units flipped, and tells whether recall has ended. */
bool plx_recall_ends(const plx_recall_options *options, size_t n_flips, bool is_back,
                     plx_recall_result *result);

/* flow.c. One synchronous recall by all threads; the state is that of the first recaller. */
plx_status plx_hopfield_define_flow(plx_hopfield *net, plx_error *err);
plx_status plx_recall_by_flow(plx_hopfield *net, const plx_recall_options *options,
                              plx_recall_result *result, plx_error *err);

#endif
