#include "backend/gpu/allocator.h"

#include <assert.h>
#include <string.h>

#include "core/memory.h"

enum { MAX_SPLITS = 64 };

static size_t room_for(size_t size) {
    size_t room = PLX_GRAIN;
    while (room < size) room *= 2;
    return room;
}

/* The lowest block that is large enough is halved until it just fits (Knowlton, 1965). */
static plx_status take_buddy(plx_allocator *self, size_t size, size_t *place) {
    if (!plx_reserve(&self->blocks, &self->block_capacity, self->n_blocks + MAX_SPLITS))
        return PLX_ERR_MEMORY;
    if (!self->n_blocks)
        self->blocks[self->n_blocks++] = (plx_buddy_block){.room = room_for(self->capacity)};
    plx_buddy_block *block = self->blocks, *end = block + self->n_blocks;
    while (block < end && (block->size || block->room < size)) block++;
    if (block == end || block->place + size > self->capacity) return PLX_ERR_LIMIT;
    for (; block->room > room_for(size); end++, self->n_blocks++) {
        block->room /= 2;
        memmove(block + 1, block, (size_t)(end - block) * sizeof *block);
        block[1].place += block->room;
    }
    block->size = size;
    *place = block->place;
    return PLX_OK;
}

plx_status plx_allocate(plx_allocator *self, size_t size, size_t *place) {
    if (size > self->capacity) return PLX_ERR_LIMIT;
    size = plx_round_up(plx_max(size, 1), PLX_GRAIN);
    plx_status status = PLX_OK;
    if (self->kind == PLX_BUDDY)
        status = take_buddy(self, size, place);
    else if (size > self->capacity - self->gross)
        status = PLX_ERR_LIMIT;
    else
        *place = self->gross;
    if (status == PLX_OK) self->gross = plx_max(self->gross, *place + size);
    return status;
}

/* Joins block i with the next, if they are free halves of one block. */
static bool join(plx_allocator *self, size_t i) {
    plx_buddy_block *low = &self->blocks[i];
    if (i + 1 >= self->n_blocks || low[0].size || low[1].size || low[0].room != low[1].room ||
        low->place & low->room)
        return false;
    low->room *= 2;
    memmove(low + 1, low + 2, (--self->n_blocks - i - 1) * sizeof *low);
    return true;
}

void plx_release(plx_allocator *self, size_t place) {
    if (self->kind == PLX_BUMP) {
        self->gross = plx_min(self->gross, place);
        return;
    }
    size_t i = 0;
    while (i < self->n_blocks && self->blocks[i].place != place) i++;
    assert(i < self->n_blocks && self->blocks[i].size);
    self->blocks[i].size = 0;
    while (join(self, i) || (i && join(self, --i))) continue;
    for (i = self->n_blocks; i && !self->blocks[i - 1].size;) i--;
    self->gross = i ? self->blocks[i - 1].place + self->blocks[i - 1].size : 0;
}

void plx_allocator_free(plx_allocator *self) { free(self->blocks); }
