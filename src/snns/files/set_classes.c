/* Redistribution: the virtual sequence of a pattern set with classes. */
#include "snns/files/set.h"

/* The sequence may be N times as long as the stored one, and a million more. */
enum { MAX_GROWTH = 1000, GRACE = 1000000 };

typedef struct turn {
    size_t round, class_number;
} turn;

static int by_round(const void *left, const void *right) {
    const turn *a = left, *b = right;
    if (a->round != b->round) return a->round < b->round ? -1 : 1;
    return (a->class_number > b->class_number) - (a->class_number < b->class_number);
}

/* Visiting the classes in rounds, one with r of a chunk's R patterns emits in every floor(R / r)th.
 */
static void plan_chunk(turn *turns, const size_t *shares, size_t n_classes, size_t chunk) {
    size_t count = 0;
    for (size_t c = 0; c < n_classes; c++)
        for (size_t i = 1; i <= shares[c]; i++) turns[count++] = (turn){i * (chunk / shares[c]), c};
    qsort(turns, chunk, sizeof *turns, by_round);
}

/* Each class's patterns form a ring in file order. */
typedef struct ring {
    size_t count;
    uint32_t next_out, last;
} ring;

static void make_rings(const plx_snns_set *set, ring *rings, uint32_t *next) {
    for (size_t p = 0; p < set->info.n_stored; p++) {
        ring *own = &rings[set->patterns[p].class_number];
        *(own->count++ ? &next[own->last] : &own->next_out) = (uint32_t)p;
        own->last = (uint32_t)p, next[p] = own->next_out;
    }
}

static plx_status make_sequence(plx_snns_set *set, const size_t *shares, plx_arena *arena,
                                plx_error *err) {
    size_t n_classes = set->info.n_classes, chunk = 0, n_chunks = 0;
    size_t most = plx_min(MAX_GROWTH * set->info.n_stored + GRACE, UINT32_MAX);
    ring *rings = plx_arena_alloc(arena, n_classes, sizeof *rings);
    uint32_t *next = plx_arena_alloc(arena, set->info.n_stored, sizeof *next);
    if (!rings || !next) return plx_fail_memory(err);
    make_rings(set, rings, next);
    for (size_t c = 0; c < n_classes; c++) {
        chunk += plx_min(shares[c], most + 1);
        if (shares[c]) n_chunks = plx_max(n_chunks, plx_ceil_div(rings[c].count, shares[c]));
    }
    if (!chunk) return plx_fail(err, PLX_ERR_ARGUMENT, "the classes' shares are all 0");
    if (n_chunks > most / chunk)
        return plx_fail(err, PLX_ERR_LIMIT, "these shares would make more than %zu patterns of %zu",
                        most, set->info.n_stored);
    turn *turns = plx_arena_alloc(arena, chunk, sizeof *turns);
    uint32_t *sequence = turns ? plx_calloc(n_chunks * chunk, sizeof *sequence) : NULL;
    if (!sequence) return plx_fail_memory(err);
    plan_chunk(turns, shares, n_classes, chunk);
    for (size_t place = 0; place < n_chunks * chunk; place++) {
        ring *own = &rings[turns[place % chunk].class_number];
        sequence[place] = own->next_out, own->next_out = next[own->next_out];
    }
    free(set->sequence);
    set->sequence = sequence, set->info.n_patterns = n_chunks * chunk;
    return PLX_OK;
}

plx_status plx_snns_set_redistribute(plx_snns_set *set, bool on, const size_t *given, size_t count,
                                     plx_error *err) {
    size_t n_classes = set->info.n_classes;
    if (!n_classes) return plx_fail(err, PLX_ERR_DATA, "%s has no classes", set->path);
    plx_arena arena = {0};
    size_t *shares = plx_arena_alloc(&arena, n_classes, sizeof *shares);
    if (!shares) return plx_fail_memory(err);
    for (size_t c = 0; c < n_classes; c++) shares[c] = c < count ? given[c] : set->shares[c];
    plx_status status = on ? make_sequence(set, shares, &arena, err) : PLX_OK;
    if (status == PLX_OK) {
        memcpy(set->shares, shares, n_classes * sizeof *shares);
        set->info.is_redistributed = on;
    }
    if (!on) {
        free(set->sequence);
        set->sequence = NULL, set->info.n_patterns = set->info.n_stored;
    }
    plx_arena_free(&arena);
    return status;
}

size_t plx_snns_set_pick(const plx_snns_set *set, size_t place) {
    if (place >= set->info.n_patterns) return SIZE_MAX;
    return set->sequence ? set->sequence[place] : place;
}
