/* Allocation with checked sizes. Every function gives NULL or false on overflow as on exhaustion,
 * and never for a count of 0. */
#ifndef PLX_CORE_MEMORY_H
#define PLX_CORE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define PLX_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline size_t plx_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t plx_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t plx_ceil_div(size_t a, size_t b) { return a / b + (a % b != 0); }
static inline size_t plx_round_up(size_t a, size_t step) { return plx_ceil_div(a, step) * step; }

/* Zeroed; release it with free. */
void *plx_calloc(size_t count, size_t size);

/* Makes room for `count` elements in the array that `pointer` points to, growing it by halves. New
 * room is not zeroed, and failure changes nothing. */
bool plx_reserve_bytes(void *pointer, size_t *capacity, size_t count, size_t size);
#define plx_reserve(pointer, capacity, count)                                                      \
    plx_reserve_bytes(pointer, capacity, count, sizeof **(pointer))

/* For an array that will be written whole. If it is large, faults on small pages would take a sixth
 * of the time to fill it, and rows in random order would each miss the table of pages. */
void plx_prefer_huge_pages(void *array, size_t bytes);

/* A growable array of floats that starts on a cache line. It starts zeroed. */
typedef struct plx_floats {
    float *at;
    size_t count, capacity;
    void *allocation;
    size_t gap; /* bytes from the allocation to `at` */
} plx_floats;

/* New elements are 0, and failure changes nothing. */
bool plx_floats_resize(plx_floats *floats, size_t count);
void plx_floats_free(plx_floats *floats);

/* Many allocations with one lifetime. It starts zeroed, and remembers a failure, so that a row of
 * allocations needs one check. */
typedef struct plx_arena {
    struct plx_arena_block *blocks;
    bool failed;
} plx_arena;

/* Zeroed, and on a cache line. */
void *plx_arena_alloc(plx_arena *arena, size_t count, size_t size);
void plx_arena_free(plx_arena *arena);

#endif
