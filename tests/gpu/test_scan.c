#include <stdlib.h>

#include "support/experts.h"
#include "support/gpu.h"

static const expert_shape tiny[] = {{3, 2, 2, {9, 2}, PLX_NORMALISE_LENGTH},
                                    {2, 3, 0, {1}, PLX_NORMALISE_NONE}};
static const expert_shape shapes[] = {{11, 11, 20, {7}, PLX_NORMALISE_LENGTH},
                                      {6, 9, 0, {17, 9, 3}, PLX_NORMALISE_DEVIATION},
                                      {5, 4, 7, {0}, PLX_NORMALISE_NONE}};

static void every_variant_agrees_with_the_plain_pipeline(void **state) {
    (void)state;
    for (plx_variant variant = PLX_VARIANT_GLOBAL; variant <= PLX_VARIANT_VECTOR; variant++) {
        plx_bank_options options = {.device = gpu_under_test(), .variant = variant};
        plx_pixel type = variant == PLX_VARIANT_LOCAL ? PLX_PIXEL_U16 : PLX_PIXEL_U8;
        plx_image image = make_hard_image(37, 4, type);
        check_bank(options, tiny, 2, &image, variant == PLX_VARIANT_LOCAL ? 2 : 0);
        free((void *)image.pixels);
        for (type = PLX_PIXEL_U8; !under_oclgrind() && type <= PLX_PIXEL_F32; type++) {
            image = make_hard_image(85, 52, type);
            check_bank(options, shapes, 3, &image, 0);
            if (type != PLX_PIXEL_F32) check_bank(options, shapes, 3, &image, 9);
            free((void *)image.pixels);
        }
    }
}

static void an_expert_beyond_local_memory_runs_from_global_memory(void **state) {
    (void)state;
    plx_bank_options options = {sizeof options, gpu_under_test(), 0, PLX_VARIANT_BEST};
    if (under_oclgrind()) skip();
    expert_shape large = {11, 11, 0, {100, 40}, PLX_NORMALISE_LENGTH};
    plx_image image = make_hard_image(40, 30, PLX_PIXEL_U8);
    check_bank(options, &large, 1, &image, 0);

    plx_bank *bank;
    float map[30 * 20];
    test_expert expert = make_expert(large, 1);
    options.variant = PLX_VARIANT_LOCAL;
    assert_ok(plx_bank_create(&bank, &options, &err));
    assert_ok(plx_bank_add(bank, expert.model, NULL, NULL, &err));
    assert_fails(plx_bank_scan(bank, &image, &(plx_region){.map = map}, 1, &err), PLX_ERR_LIMIT,
                 "local memory");
    plx_bank_destroy(bank);
    free_expert(&expert);
    free((void *)image.pixels);
}

/* Its pixels go up in two packets, and its map comes back by both ways. */
static void a_large_frame_travels_in_pieces(void **state) {
    (void)state;
    plx_bank_options options = {.device = gpu_under_test()};
    if (under_oclgrind()) skip();
    expert_shape small[] = {{2, 1, 0, {0}, PLX_NORMALISE_NONE}, {1, 2, 0, {0}, PLX_NORMALISE_NONE}};
    plx_image image = make_hard_image(1500, 1410, PLX_PIXEL_F32);
    check_bank(options, small, 2, &image, 1030);
    free((void *)image.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_agrees_with_the_plain_pipeline),
        cmocka_unit_test(an_expert_beyond_local_memory_runs_from_global_memory),
        cmocka_unit_test(a_large_frame_travels_in_pieces)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
