/* A checkpoint as words, for a model that keeps several in an array. The curve is left out. */
#ifndef PLX_TRAIN_PACKING_H
#define PLX_TRAIN_PACKING_H

#include "train/checkpoint.h"

enum { PLX_PACKED_EXTRAS = 5 };

/* All its sets have the shape of `weights`. */
typedef struct plx_packed {
    plx_checkpoint *at;
    plx_params *weights, *best;
    double extras[PLX_PACKED_EXTRAS]; /* the caller's own */
} plx_packed;

size_t plx_packed_words(const plx_params *weights, size_t n_states);
void plx_pack(const plx_packed *from, uint32_t *words);
/* It trusts nothing. The sets get their shape, and the curve is NaN. */
plx_status plx_unpack(plx_packed *to, const uint32_t *words, size_t n_words, plx_error *err);

#endif
