#include "math/philox.h"
#include "support/check.h"

/* The known answers that Salmon, Moraes, Dror and Shaw publish for Philox4x32-10. */
static void matches_the_published_answers(void **state) {
    static const struct {
        plx_philox_words counter, answer;
        uint64_t key;
    } cases[] = {
        {{{0, 0, 0, 0}}, {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}, 0},
        {{{~0u, ~0u, ~0u, ~0u}}, {{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}, ~0ull},
        {{{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}},
         {{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
         0x299f31d0a4093822}};
    (void)state;
    for (int i = 0; i < 3; i++) {
        plx_philox_words got = plx_philox(cases[i].counter, cases[i].key);
        assert_memory_equal(got.at, cases[i].answer.at, sizeof got.at);
    }
}

/* Chi-square with 5 degrees of freedom is below 20.5 in 999 of 1,000 cases. */
static void shuffles_are_uniform(void **state) {
    double counts[6] = {0}, chi_square = 0;
    (void)state;
    for (uint64_t round = 0; round < 6000; round++) {
        uint32_t items[] = {0, 1, 2};
        plx_random random = plx_random_start(1, PLX_DRAW_SHUFFLE, round);
        plx_random_shuffle(&random, items, 3);
        counts[2 * items[0] + (items[1] > items[2])]++;
    }
    for (int i = 0; i < 6; i++) chi_square += (counts[i] - 1000) * (counts[i] - 1000) / 1000;
    assert_true(chi_square < 20.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(matches_the_published_answers),
                                       cmocka_unit_test(shuffles_are_uniform)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
