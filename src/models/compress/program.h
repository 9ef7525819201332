/* An int8 model is a program of bytes (docs/developers/model-file.md), which runtime.h runs. */
#ifndef PLX_MODELS_COMPRESS_PROGRAM_H
#define PLX_MODELS_COMPRESS_PROGRAM_H

#include "models/model.h"

#define PLX_BYTE(p) (*(p))
#define PLX_HAS_SOFTMAX 1
#define PLX_HAS_CYCLES 1
#define PLX_HAS_CURVES 1
#define PLX_HAS_TABLES 1
#include "models/compress/runtime.h"

enum {
    PLX_PROGRAM_HEAD = 5,
    PLX_MAX_VALUES = 65535,
    PLX_MAX_INT8_CLASSES = 1000,
    PLX_MAX_LOGIT_BITS = 12,
    PLX_CERTAIN = 1 << 20, /* a probability of 1 */
    PLX_LEVELS = 256,
    PLX_MAX_PAIR = 128,
    PLX_BLOCK = 4,     /* units whose weights lie together */
    PLX_SEGMENTS = 32, /* of an activation's table, */
    PLX_TABLE_TOP = 2047,
    PLX_MAX_TABLE_ENTRY = 32767
};

typedef struct plx_int8_layer {
    size_t n_shared, from, n_from, to, n_to;
    const uint8_t *table, *blocks;
    bool is_last;
} plx_int8_layer;

typedef struct plx_int8_unit {
    const uint8_t *weights; /* signed, and PLX_BLOCK apart */
    int32_t bias, shift, top, offset;
} plx_int8_unit;

/* Each run of a layer's sources goes in pairs, whose two weights sum to within +-PLX_MAX_PAIR, so
 * that their products fit 16 bits. This gives the other of a pair, or SIZE_MAX. */
static inline size_t plx_partner_of(const plx_int8_layer *layer, size_t s) {
    size_t first = s < layer->n_shared ? 0 : layer->n_shared, partner = first + ((s - first) ^ 1);
    return partner < layer->n_shared + (s < layer->n_shared ? 0 : layer->n_from) ? partner
                                                                                 : SIZE_MAX;
}

/* What a whole program holds. */
typedef struct plx_program {
    const uint8_t *bytes, *layers;
    size_t size, n_columns, n_outputs, n_layers, n_weights;
    size_t n_inputs, n_encoded,
        n_values; /* the values up to the tables, up to the layers, and all */
    bool has_softmax, has_cycles, has_curves, has_tables;
    bool is_linear; /* each column is one PLX_LINEAR */
} plx_program;

/* It trusts nothing, and proves that no row can overflow a sum. */
plx_status plx_program_read(plx_program *program, const uint8_t *bytes, size_t size,
                            plx_error *err);
/* The same for a model of the kind int8, whose columns it must fit. */
plx_status plx_program_of(plx_program *program, const plx_model *model, plx_error *err);

/* These are for a program that has been read. The first returns where the next layer starts. */
const uint8_t *plx_program_layer(plx_int8_layer *layer, const uint8_t *p, bool is_last);
plx_int8_unit plx_program_unit(const plx_int8_layer *layer, size_t t);

size_t plx_layer_size(const plx_int8_layer *layer, bool has_table);

/* The label is the first with the largest weight x probability. A weight is from 1 to 4095. */
uint32_t plx_int8_decision_weight(const plx_pipeline *pipeline, size_t label);

/* A program as it is written. It starts zeroed, and remembers a lack of memory. */
typedef struct plx_bytes {
    uint8_t *at;
    size_t count, capacity;
    bool failed;
} plx_bytes;

/* The low `size` bytes of a number, the lowest first. */
void plx_bytes_put(plx_bytes *bytes, int64_t number, size_t size);

#endif
