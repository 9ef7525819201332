/* A plan is a net's feed-forward pass as a few block operations. It holds no weights, only where
 * they come from, and lasts until the net's structure changes.
 *
 * Units of one depth and function form a stage. For each pattern a back end keeps a row of slots,
 * in which a stage is a run that starts on a multiple of 16. Links form blocks into a stage. */
#ifndef PLX_PLAN_PLAN_H
#define PLX_PLAN_PLAN_H

#include "graph/fan_in.h"
#include "graph/head.h"
#include "math/transfers.h"

/* A run of weights in the order in which a kernel reads them. */
typedef struct plx_segment {
    size_t size;          /* a multiple of 16 */
    plx_address first;    /* where the net holds this very run; else PLX_NOWHERE, and then: */
    plx_address *origins; /* the address of each weight, or PLX_NOWHERE for one that is always 0 */
    uint16_t *live;       /* which may learn; NULL for all */
} plx_segment;

typedef enum plx_block_kind {
    PLX_DENSE,  /* all of one stage to all of another, in panels; absent links are 0 and not live */
    PLX_THIN,   /* the same to a few targets, but listed: each has a link from every padded slot */
    PLX_SPARSE, /* from one stage, listed by target, and enough of them to take 16 rows at once */
    PLX_LOOSE   /* the rest, from any stage, listed by target */
} plx_block_kind;

enum { PLX_MOST_THIN_TARGETS = 4 };

typedef struct plx_stage plx_stage;

typedef struct plx_block {
    plx_block_kind kind;
    const plx_stage *source; /* NULL for a loose block */
    size_t segment;
    /* Target t has the links from starts[t] up to starts[t + 1], each from a slot. */
    uint32_t *starts, *slots;
    plx_site *sites; /* for each link, into an irregular stage */
} plx_block;

struct plx_stage {
    size_t slot, count;
    const plx_unit *units;
    bool is_computed; /* the others are the inputs, which come first, and the constants */
    plx_transfer transfer;
    bool is_softmax;                   /* one whole group */
    bool is_irregular;                 /* its units are more than weighted sums: one loose block */
    uint16_t *emitters[PLX_N_OUTPUTS]; /* who has each output function but identity; NULL: none */
    uint32_t *columns;                 /* for outputs, the place of each among the net's */
    size_t biases;                     /* a segment */
    plx_block *blocks;                 /* the dense ones first */
    size_t n_blocks;
    bool is_read;         /* some block has links from it */
    bool has_sole_reader; /* just one does, and is dense or thin */
};

typedef struct plx_plan {
    const plx_net *net;
    plx_stage *stages; /* each after its sources */
    plx_segment *segments;
    size_t n_stages, n_segments, segment_capacity;
    size_t n_slots;
    size_t widest_stage, widest_fan_in;
    size_t work; /* multiply-adds for one pattern */
    plx_head head;
    uint32_t *output_slots;
    bool allows_thin;
    bool has_plain_head; /* the last stage is all the outputs */
    plx_arena arena;
} plx_plan;

/* Fails if the net has units that only the interpreter can run. */
plx_status plx_plan_check(const plx_net *net, plx_error *err);

plx_status plx_plan_build(plx_plan *plan, const plx_net *net, bool allows_thin, plx_error *err);
void plx_plan_free(plx_plan *plan);

/* Copies a segment's weights out of a set, and back into one. */
void plx_segment_read(const plx_segment *segment, const plx_params *from, float *to);
void plx_segment_write(const plx_segment *segment, const float *from, plx_params *to);

static inline size_t plx_stage_panels(const plx_stage *stage) {
    return plx_ceil_div(stage->count, PLX_PANEL);
}

static inline bool plx_stage_emits(const plx_stage *stage) {
    for (size_t function = 0; function < PLX_N_OUTPUTS; function++)
        if (stage->emitters[function]) return true;
    return false;
}

#endif
