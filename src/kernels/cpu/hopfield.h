/* Hopfield kernels. A state is a bit a unit, set for +1, in words of 64; spare bits are 0. */
#ifndef PLX_KERNELS_CPU_HOPFIELD_H
#define PLX_KERNELS_CPU_HOPFIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/isa.h"

enum {
    PLX_ROWS_AT_ONCE = 8,
    PLX_VOTE_WORDS = 16, /* states are padded to a multiple of this many words */
    PLX_VOTE_LEVELS = 40
};

/* The vote 2^level y, where y is a state, or with `flip` of all ones its opposite. */
typedef struct plx_ballot {
    const uint64_t *state;
    uint64_t flip;
} plx_ballot;

/* A Hebbian net in its low-rank form, with the scratch memory of one caller. */
typedef struct plx_vote {
    size_t n_units, n_words, n_patterns;
    const uint64_t *patterns;
    const uint32_t *columns; /* the same, as [pattern / 16][half word][pattern % 16] */
    int32_t *overlaps;       /* n_patterns, padded to 16 */
    plx_ballot *ballots;     /* PLX_VOTE_LEVELS x (n_patterns + 1) */
    uint64_t *carries;       /* PLX_VOTE_WORDS x (2 n_patterns + 4) */
} plx_vote;

typedef struct plx_hopfield_kernels {
    /* fields += factor (the sum of the rows). `count` is a multiple of PLX_ROWS_AT_ONCE, and the
     * width one of 16. */
    void (*add_rows)(const float *const *rows, size_t count, float factor, size_t width,
                     float *fields);
    void (*add_row)(const float *row, float factor, size_t width, float *fields);
    /* The fields' signs, and the old bits where they are 0. */
    void (*take_signs)(const float *fields, size_t width, const uint64_t *old, uint64_t *next);
    /* One synchronous step. */
    void (*vote)(const plx_vote *job, const uint64_t *old, uint64_t *next);
    /* Sets the bits of values above 0, and tells whether all the others are below 0. */
    bool (*pack)(const float *values, size_t count, uint64_t *bits);
    void (*unpack)(const uint64_t *bits, size_t count, float *values);
} plx_hopfield_kernels;

PLX_ISA_DECLARE(plx_hopfield_kernels);

#endif
