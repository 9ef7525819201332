/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). A draw is a pure function of the seed, its
 * purpose and its position, so every device and thread makes the same ones. */
#ifndef PLX_MATH_PHILOX_H
#define PLX_MATH_PHILOX_H

#include "math/vec.h"

#define PLX_PHILOX_ROUNDS 10
#define PLX_PHILOX_FIRST 0xD2511F53u /* the two multipliers */
#define PLX_PHILOX_SECOND 0xCD9E8D57u
#define PLX_PHILOX_LOW_STEP 0x9E3779B9u /* of the key, each round */
#define PLX_PHILOX_HIGH_STEP 0xBB67AE85u

typedef struct plx_philox_words {
    uint32_t at[4];
} plx_philox_words;

PLX_FUNCTION plx_philox_words plx_philox(plx_philox_words c, uint64_t key) {
    uint32_t low = (uint32_t)key, high = (uint32_t)(key >> 32);
    for (int i = 0; i < PLX_PHILOX_ROUNDS;
         i++, low += PLX_PHILOX_LOW_STEP, high += PLX_PHILOX_HIGH_STEP) {
        uint64_t p = (uint64_t)PLX_PHILOX_FIRST * c.at[0],
                 q = (uint64_t)PLX_PHILOX_SECOND * c.at[2];
        c.at[0] = (uint32_t)(q >> 32) ^ c.at[1] ^ low, c.at[1] = (uint32_t)q;
        c.at[2] = (uint32_t)(p >> 32) ^ c.at[3] ^ high, c.at[3] = (uint32_t)p;
    }
    return c;
}

/* Streams for different purposes never overlap. Seeded results depend on these numbers. */
typedef enum plx_purpose {
    PLX_DRAW_WEIGHTS = 1,
    PLX_DRAW_SHUFFLE = 2,
    PLX_DRAW_SPLIT = 3,
    PLX_DRAW_UPDATES = 4,
    PLX_DRAW_CHECKS = 5,
    PLX_DRAW_DROPOUT = 6,
    PLX_DRAW_MEMBERS = 7,
    PLX_DRAW_PROTOTYPES = 20,
    PLX_DRAW_STEPS = 30,
    PLX_DRAW_RECALL = 31,
    PLX_DRAW_ANNEALING = 32,
    PLX_DRAW_WIRING = 33,
    PLX_DRAW_EXPLANATIONS = 35,
    PLX_DRAW_COMPRESSION = 37,
    PLX_DRAW_GIBBS = 40,
    PLX_DRAW_PATCHES = 50
} plx_purpose;

typedef struct plx_random {
    uint64_t seed;
    plx_philox_words counter, drawn;
    unsigned left;
} plx_random;

/* The counter for words 4 index to 4 index + 3 of a stream. `round` picks one of a purpose's
 * streams, such as an epoch's. */
PLX_FUNCTION plx_philox_words plx_philox_counter(plx_purpose purpose, uint64_t round,
                                                 uint64_t index) {
    uint32_t tag = (uint32_t)purpose << 24 | ((uint32_t)(round >> 32) & 0xffffff);
    plx_philox_words counter = {{(uint32_t)index, (uint32_t)(index >> 32), (uint32_t)round, tag}};
    return counter;
}

PLX_FUNCTION plx_random plx_random_start(uint64_t seed, plx_purpose purpose, uint64_t round) {
    plx_random random = {seed, plx_philox_counter(purpose, round, 0), {{0}}, 0};
    return random;
}

PLX_FUNCTION uint32_t plx_random_bits(plx_random *random) {
    if (!random->left) {
        random->drawn = plx_philox(random->counter, random->seed);
        if (!++random->counter.at[0]) random->counter.at[1]++;
        random->left = 4;
    }
    return random->drawn.at[4 - random->left--];
}

/* Uniform in [-1, 1). */
PLX_FUNCTION float plx_random_signed(plx_random *random) {
    return (float)(plx_random_bits(random) >> 8) * 0x1p-23f - 1.0f;
}

/* Exactly uniform in 0 to limit - 1 (Lemire, 2019). */
PLX_FUNCTION uint32_t plx_random_below(plx_random *random, uint32_t limit) {
    for (;;) {
        uint64_t product = (uint64_t)plx_random_bits(random) * limit;
        if ((uint32_t)product >= limit || (uint32_t)product >= -limit % limit)
            return (uint32_t)(product >> 32);
    }
}

PLX_FUNCTION void plx_random_shuffle(plx_random *random, uint32_t *items, size_t count) {
    for (size_t left = count; left > 1; left--) {
        uint32_t pick = plx_random_below(random, (uint32_t)left), item = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = item;
    }
}

/* An epoch's order follows from the seed and the epoch's number, so there is none to save. */
PLX_FUNCTION void plx_shuffle_epoch(uint32_t *rows, size_t count, uint64_t seed, uint64_t epoch) {
    plx_random random = plx_random_start(seed, PLX_DRAW_SHUFFLE, epoch);
    plx_random_shuffle(&random, rows, count);
}

#endif
