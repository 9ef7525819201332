/* Hands out places in an arena. It keeps only the books, so the arena may be anywhere. */
#ifndef PLX_BACKEND_GPU_ALLOCATOR_H
#define PLX_BACKEND_GPU_ALLOCATOR_H

#include "plexa/base.h"

/* Every place is a multiple of this. */
enum { PLX_GRAIN = 16 };

typedef enum plx_allocator_kind {
    PLX_BUMP, /* packs densely; releasing a place releases all later ones too */
    PLX_BUDDY /* releases in any order, and rounds sizes up to powers of two */
} plx_allocator_kind;

typedef struct plx_buddy_block {
    size_t place, room;
    size_t size; /* what was asked for; 0 while the block is free */
} plx_buddy_block;

/* It starts zeroed, but for `kind` and `capacity`. */
typedef struct plx_allocator {
    plx_allocator_kind kind;
    size_t capacity;
    size_t gross;            /* where the last allocation ends: its size with all gaps */
    plx_buddy_block *blocks; /* rising, and covering the arena */
    size_t n_blocks, block_capacity;
} plx_allocator;

/* PLX_ERR_LIMIT if the arena is exhausted, PLX_ERR_MEMORY if the books are. Failure changes
 * nothing. */
plx_status plx_allocate(plx_allocator *allocator, size_t size, size_t *place);
void plx_release(plx_allocator *allocator, size_t place);
void plx_allocator_free(plx_allocator *allocator);

#endif
