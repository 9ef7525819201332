#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/net.h"
#include "math/philox.h"
#include "support/experts.h"

static const expert_shape shapes[] = {{11, 11, 20, {7}, PLX_NORMALISE_LENGTH},
                                      {11, 11, 0, {10}, PLX_NORMALISE_SAMPLE_DEVIATION},
                                      {6, 9, 0, {17, 5, 3}, PLX_NORMALISE_DEVIATION},
                                      {5, 4, 7, {0}, PLX_NORMALISE_NONE},
                                      {1, 7, 0, {4}, PLX_NORMALISE_LENGTH},
                                      {18, 1, 3, {6}, PLX_NORMALISE_LENGTH},
                                      {1, 1, 0, {2}, PLX_NORMALISE_NONE}};

static void every_instruction_set_agrees_with_the_plain_pipeline(void **state) {
    (void)state;
    for (size_t i = 0; plx_kernels_at(i); i++) {
        setenv("PLEXA_ISA", plx_kernels_at(i)->isa, 1);
        for (plx_pixel type = PLX_PIXEL_U8; type <= PLX_PIXEL_F32; type++) {
            plx_image image = make_hard_image(type ? 80 : 265, 46, type);
            check_bank((plx_bank_options){.threads = 2}, shapes, PLX_COUNT_OF(shapes), &image, 0);
            for (size_t side = 1; side < 20; side += 4)
                check_bank((plx_bank_options){0}, shapes, PLX_COUNT_OF(shapes), &image, side);
            free((void *)image.pixels);
        }
    }
    unsetenv("PLEXA_ISA");
}

static void so_does_the_reference_device(void **state) {
    (void)state;
    for (plx_pixel type = PLX_PIXEL_U8; type <= PLX_PIXEL_F32; type++) {
        plx_image image = make_hard_image(60, 36, type);
        check_bank((plx_bank_options){.device = "reference"}, shapes, PLX_COUNT_OF(shapes), &image,
                   0);
        free((void *)image.pixels);
    }
}

static plx_bank *bank_of(expert_shape shape, int64_t threads) {
    plx_bank *bank;
    plx_bank_options options = {.struct_size = sizeof options, .threads = threads};
    test_expert expert = make_expert(shape, 1);
    assert_ok(plx_bank_create(&bank, &options, &err));
    assert_ok(plx_bank_add(bank, expert.model, NULL, NULL, &err));
    free_expert(&expert);
    return bank;
}

static void a_cell_has_the_same_bits_in_any_region_on_any_threads(void **state) {
    (void)state;
    enum { WIDTH = 300, HEIGHT = 90 };
    static float one[HEIGHT][WIDTH], three[HEIGHT][WIDTH], part[9][9];
    plx_image image = make_hard_image(WIDTH + 10, HEIGHT + 10, PLX_PIXEL_U8);
    plx_bank *alone = bank_of(shapes[0], 1), *shared = bank_of(shapes[0], 3);
    plx_region regions[] = {{.map = *three}, {0, 236, 28, 19, 19, *part, 0}};
    assert_ok(plx_bank_scan(alone, &image, &(plx_region){.map = *one}, 1, &err));
    assert_ok(plx_bank_scan(shared, &image, regions, 2, &err));
    assert_memory_equal(one, three, sizeof one);
    for (size_t y = 0; y < 9; y++) assert_memory_equal(part[y], &one[28 + y][236], sizeof *part);
    plx_bank_destroy(alone);
    plx_bank_destroy(shared);
    free((void *)image.pixels);
}

static void a_floats_rounding_is_flat_and_a_nan_stays_in_its_patches(void **state) {
    (void)state;
    float pixels[11][35], map[25];
    for (size_t i = 0; i < (size_t)11 * 35; i++)
        pixels[i / 35][i % 35] = i % 35 >= 11 && i % 3 ? nextafterf(200, 300) : 200;
    pixels[4][34] = NAN;
    plx_image image = {sizeof image, pixels, 35, 11, 0, PLX_PIXEL_F32};
    plx_bank *bank = bank_of(shapes[0], 1);
    assert_ok(plx_bank_scan(bank, &image, &(plx_region){.map = map}, 1, &err));
    for (size_t x = 0; x < 24; x++) assert_true(map[x] == map[0]);
    assert_true(isnan(map[24]));
    plx_bank_destroy(bank);
}

static void a_wrong_frame_is_named_and_fills_no_map(void **state) {
    (void)state;
    static const uint8_t pixels[30 * 20];
    float map[200] = {-1};
    plx_bank *bank = bank_of(shapes[0], 1);
    const struct {
        plx_region region;
        size_t width, stride;
        plx_status status;
        const char *words;
    } cases[] = {
        {{.map = map}, 10, 0, PLX_ERR_DATA, "10 x 20 is smaller than the patch of 11 x 11"},
        {{0, -1, 0, 11, 11, map, 0}, 30, 0, PLX_ERR_DATA, "runs off the image of 30 x 20"},
        {{0, 20, 0, 11, 11, map, 0}, 30, 0, PLX_ERR_DATA, "runs off"},
        {{0, 1, 1, 11, SIZE_MAX, map, 0}, 30, 0, PLX_ERR_DATA, "runs off"},
        {{0, 25, 0, 0, 0, map, 0}, 30, 0, PLX_ERR_DATA, "region of 5 x 20"},
        {{.expert = 1, .map = map}, 30, 0, PLX_ERR_ARGUMENT, "no expert 1"},
        {{.map = map, .map_stride = 19}, 30, 0, PLX_ERR_ARGUMENT, "lines of 20 floats"},
        {{.map = NULL}, 30, 0, PLX_ERR_ARGUMENT, "needs a map"},
        {{.map = map}, 30, 29, PLX_ERR_ARGUMENT, "stride"},
        {{.map = map}, 0, 0, PLX_ERR_ARGUMENT, "no pixels"},
        {{.map = map}, SIZE_MAX, 0, PLX_ERR_LIMIT, "at most 1000000"}};
    for (size_t i = 0; i < PLX_COUNT_OF(cases); i++) {
        plx_image image = {sizeof image, pixels, cases[i].width, 20, cases[i].stride, PLX_PIXEL_U8};
        plx_region regions[] = {{.map = map}, cases[i].region};
        assert_fails(plx_bank_scan(bank, &image, regions, 2, &err), cases[i].status,
                     cases[i].words);
        assert_true(map[0] == -1);
    }
    assert_ok(plx_bank_remove(bank, 0, &err));
    assert_fails(plx_bank_remove(bank, 0, &err), PLX_ERR_ARGUMENT, "no expert 0");
    plx_bank_destroy(bank);
}

static void a_net_with_a_shortcut_is_refused(void **state) {
    (void)state;
    plx_bank *bank = bank_of(shapes[0], 1);
    test_expert expert = make_expert(shapes[6], 1);
    assert_ok(plx_net_add_link(plx_model_net(expert.model), 0, 3, 0, 1, NULL, &err));
    assert_fails(plx_bank_add(bank, expert.model, NULL, NULL, &err), PLX_ERR_UNSUPPORTED,
                 "no plain stack of layers");
    free_expert(&expert);
    plx_bank_destroy(bank);
}

enum { SIDE = 23, CELLS = SIDE * SIDE };

static bool is_plain_peak(const float *map, int cell, int radius) {
    for (int other = 0; other < CELLS; other++)
        if (abs(other % SIDE - cell % SIDE) <= radius &&
            abs(other / SIDE - cell / SIDE) <= radius &&
            (map[other] > map[cell] || (map[other] == map[cell] && other < cell)))
            return false;
    return true;
}

static void peaks_are_those_of_a_plain_search(void **state) {
    (void)state;
    plx_random random = plx_random_start(1, PLX_DRAW_CHECKS, 0);
    float map[CELLS];
    plx_peak peaks[CELLS];
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < CELLS; i++) map[i] = (float)plx_random_below(&random, 40);
        map[round] = NAN;
        size_t most = round < 10 ? 1 + (size_t)round : CELLS, n_wanted = 0;
        size_t count = plx_find_peaks(map, SIDE, SIDE, (size_t)round % 4, 20, peaks, most);
        for (int level = 39; level >= 20; level--)
            for (int cell = 0; cell < CELLS && n_wanted < most; cell++) {
                if (map[cell] != (float)level || !is_plain_peak(map, cell, round % 4)) continue;
                assert_true(n_wanted < count);
                assert_int_equal(peaks[n_wanted].y * SIDE + peaks[n_wanted].x, cell);
                n_wanted++;
            }
        assert_int_equal(count, n_wanted);
    }
}

/* Each pixel holds its own place, so a patch tells where it came from. */
static void patches_come_from_where_they_are_marked(void **state) {
    (void)state;
    float pixels[40 * 30];
    for (size_t i = 0; i < PLX_COUNT_OF(pixels); i++) pixels[i] = (float)i;
    plx_image image = {sizeof image, pixels, 40, 30, 0, PLX_PIXEL_F32};
    plx_patches_options options = {.struct_size = sizeof options, 5, 3, .samples = 100};
    plx_patches *patches;
    const plx_data *data;
    assert_ok(plx_patches_create(&patches, &options, &err));
    assert_fails(plx_patches_data(patches, &data, &err), PLX_ERR_DATA, "no patch shows the object");
    assert_fails(plx_patches_add_points(patches, &image, &(plx_point){40, 2}, 1, &err),
                 PLX_ERR_DATA, "(40, 2) lies off");
    assert_ok(plx_patches_add_points(patches, &image, &(plx_point){20, 10}, 1, &err));
    assert_ok(plx_patches_data(patches, &data, &err));
    assert_int_equal(plx_data_row_count(data), 9 + 100);
    for (size_t row = 0; row < 109; row++) {
        int centre = (int)plx_data_number(data, row, 7);
        int distance = (int)fmax(abs(centre % 40 - 20), abs(centre / 40 - 10));
        assert_true(plx_data_number(data, row, 15) == 1 ? distance <= 1 : distance > 3);
        assert_true(plx_data_number(data, row, 0) == centre - 42);
    }
    plx_patches_destroy(patches);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_set_agrees_with_the_plain_pipeline),
        cmocka_unit_test(so_does_the_reference_device),
        cmocka_unit_test(a_cell_has_the_same_bits_in_any_region_on_any_threads),
        cmocka_unit_test(a_floats_rounding_is_flat_and_a_nan_stays_in_its_patches),
        cmocka_unit_test(a_wrong_frame_is_named_and_fills_no_map),
        cmocka_unit_test(a_net_with_a_shortcut_is_refused),
        cmocka_unit_test(peaks_are_those_of_a_plain_search),
        cmocka_unit_test(patches_come_from_where_they_are_marked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
