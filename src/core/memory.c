#include "core/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, MANY_BYTES = 1 << 20, HUGE_BYTES = 4 << 20 };

struct plx_arena_block {
    struct plx_arena_block *next;
};

/* count * size + extra, unless that is more than any object may hold. */
static bool total_bytes(size_t count, size_t size, size_t extra, size_t *bytes) {
    if (size && count > (PTRDIFF_MAX - extra) / size) return false;
    *bytes = count * size + extra;
    return true;
}

static size_t gap_to_line(const void *address) { return -(uintptr_t)address % CACHE_LINE; }

static size_t grown(size_t capacity, size_t count) {
    return plx_max(plx_max(count, 8), capacity + capacity / 2);
}

void *plx_calloc(size_t count, size_t size) {
    size_t bytes;
    return total_bytes(count, size, 0, &bytes) ? calloc(plx_max(bytes, 1), 1) : NULL;
}

bool plx_reserve_bytes(void *pointer, size_t *capacity, size_t count, size_t size) {
    if (count <= *capacity) return true;
    size_t room = grown(*capacity, count), bytes;
    void *array;
    memcpy(&array, pointer, sizeof array);
    if (!total_bytes(room, size, 0, &bytes) || !(array = realloc(array, plx_max(bytes, 1))))
        return false;
    memcpy(pointer, &array, sizeof array);
    *capacity = room;
    return true;
}

void plx_prefer_huge_pages(void *array, size_t bytes) {
    size_t offset = (uintptr_t)array % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes >= HUGE_BYTES) madvise((char *)array - offset, bytes + offset, MADV_HUGEPAGE);
}

/* realloc moves large blocks by remapping them, so growing needs no second copy. It knows nothing
 * of our alignment, so the contents may have to shift afterwards. */
static bool floats_reserve(plx_floats *floats, size_t count) {
    size_t room = grown(floats->capacity, count), bytes;
    if (!total_bytes(room, sizeof(float), CACHE_LINE, &bytes)) return false;
    char *allocation = realloc(floats->allocation, bytes);
    if (!allocation) return false;
    size_t gap = gap_to_line(allocation);
    if (gap != floats->gap)
        memmove(allocation + gap, allocation + floats->gap, floats->count * sizeof(float));
    *floats = (plx_floats){(float *)(allocation + gap), floats->count, room, allocation, gap};
    return true;
}

/* Whole pages are handed back, and come again as zeros when they are used. A net that is spread
 * over ranks never writes most of its own. */
static void zero_lazily(char *bytes, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)bytes % page;
    size_t whole = size < MANY_BYTES ? 0 : (size - head) / page * page;
    if (!whole || madvise(bytes + head, whole, MADV_DONTNEED) != 0) head = whole = 0;
    memset(bytes, 0, head);
    memset(bytes + head + whole, 0, size - head - whole);
}

bool plx_floats_resize(plx_floats *floats, size_t count) {
    if ((count > floats->capacity || !floats->at) && !floats_reserve(floats, count)) return false;
    if (count > floats->count)
        zero_lazily((char *)(floats->at + floats->count), (count - floats->count) * sizeof(float));
    floats->count = count;
    return true;
}

void plx_floats_free(plx_floats *floats) {
    free(floats->allocation);
    *floats = (plx_floats){0};
}

void *plx_arena_alloc(plx_arena *arena, size_t count, size_t size) {
    struct plx_arena_block *block = NULL;
    size_t bytes;
    if (total_bytes(count, size, sizeof *block + CACHE_LINE, &bytes)) block = calloc(bytes, 1);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)(block + 1) + gap_to_line(block + 1);
}

void plx_arena_free(plx_arena *arena) {
    while (arena->blocks) {
        struct plx_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}
