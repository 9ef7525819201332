#include <string.h>

#include "backend/gpu/allocator.h"
#include "math/philox.h"
#include "support/check.h"

static void bump_packs_densely_until_it_is_exhausted(void **state) {
    (void)state;
    plx_allocator bump = {.kind = PLX_BUMP, .capacity = 100};
    size_t place;
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(plx_allocate(&bump, 17, &place), PLX_OK);
        assert_int_equal(place, 32 * i);
    }
    assert_int_equal(plx_allocate(&bump, 1, &place), PLX_ERR_LIMIT);
    assert_int_equal(plx_allocate(&bump, SIZE_MAX, &place), PLX_ERR_LIMIT);
    assert_int_equal(bump.gross, 96);
    plx_release(&bump, 32);
    assert_int_equal(bump.gross, 32);
}

/* A map of the arena, word by word, is the judge. */
static void buddies_never_overlap_and_join_again(void **state) {
    (void)state;
    enum { CAPACITY = 3000, SLOTS = 24 };
    plx_allocator buddy = {.kind = PLX_BUDDY, .capacity = CAPACITY};
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    size_t places[SLOTS], sizes[SLOTS] = {0}, n_refused = 0;
    bool used[CAPACITY] = {0};
    for (size_t turn = 0; turn < 5000 + SLOTS; turn++) {
        size_t i = turn < 5000 ? plx_random_below(&random, SLOTS) : turn - 5000;
        size_t size = PLX_GRAIN * (1 + plx_random_below(&random, 20)), end = CAPACITY;
        if (sizes[i]) {
            plx_release(&buddy, places[i]);
            memset(used + places[i], false, sizes[i]);
            sizes[i] = 0;
        } else if (turn < 5000 && plx_allocate(&buddy, size, &places[i]) == PLX_OK) {
            assert_true(places[i] + size <= CAPACITY && !memchr(used + places[i], true, size));
            memset(used + places[i], true, sizes[i] = size);
        } else {
            n_refused++;
        }
        while (end && !used[end - 1]) end--;
        assert_int_equal(buddy.gross, end);
    }
    assert_true(n_refused > SLOTS);
    assert_int_equal(buddy.n_blocks, 1);
    plx_allocator_free(&buddy);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bump_packs_densely_until_it_is_exhausted),
                                       cmocka_unit_test(buddies_never_overlap_and_join_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
