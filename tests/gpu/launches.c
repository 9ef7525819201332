/* What each benchmark asks of the driver, as the stand-in for CUDA notes it: launches, their groups
 * beside the 132 cores of an H100, replays and waits. Once a device has passed its check, no kernel
 * runs here; the other tests are for results. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/gibbs/gibbs.h"
#include "support/engine.h"
#include "support/experts.h"
#include "train/members.h"

/* Groups come in powers of two, so a launch fills the card from 128 on. */
enum { CORES = 132, FULL = CORES - CORES % 32, STEPS = 64, EPOCHS = 3 };
static const char log_name[] = "launches.log";

static void start_log(void) {
    remove(log_name);
    setenv("STAND_IN_LOG", log_name, true);
    setenv("STAND_IN_IDLES", "1", true);
}

static int stop_log(void **state) {
    (void)state;
    return unsetenv("STAND_IN_LOG") | unsetenv("STAND_IN_IDLES");
}

typedef struct tally {
    size_t count, min, sum; /* of the lines; and of the numbers that end them */
} tally;

static tally find(const char *start) {
    tally found = {.min = SIZE_MAX};
    FILE *log = fopen(log_name, "r");
    assert_non_null(log);
    for (char line[100]; fgets(line, sizeof line, log);) {
        const char *last = strrchr(line, ' ');
        size_t number = last ? strtoul(last, NULL, 10) : 0;
        if (strncmp(line, start, strlen(start)) != 0) continue;
        found = (tally){found.count + 1, plx_min(found.min, number), found.sum + number};
    }
    fclose(log);
    return found;
}

static void assert_launches(const char *module, const char *kernel, size_t count, size_t n_groups) {
    char start[100];
    snprintf(start, sizeof start, "launch %s.%s ", module, kernel);
    tally found = find(start);
    assert_int_equal(found.count, count);
    assert_int_equal(found.min, n_groups);
    assert_int_equal(found.sum, count * n_groups);
}

static void train_members(const size_t *sizes, size_t count, size_t batch, size_t n_steps,
                          const char *precision) {
    plx_net *shape = layered_net(sizes, "relu", "identity");
    sample set = sample_for(shape, batch * n_steps, 1, false);
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = sizes[3] ? "adam" : "sgd",
                                   .batch = batch,
                                   .device = "cuda",
                                   .precision = precision};
    plx_team team;
    plx_members members;
    double share;
    stop_log(NULL);
    assert_ok(plx_team_open(&team, &(plx_team_options){.device = "cuda", .work = {.n_nets = count}},
                            &err));
    assert_ok(plx_members_open(&members, shape, count, &team, NULL, &err));
    for (size_t m = 0; m < count; m++)
        assert_ok(plx_member_start(&members, m, &options, (plx_unit_groups){0}, set.patterns,
                                   (plx_member_rows){.n_training = batch * n_steps}, &err));
    start_log();
    while (members.epoch < EPOCHS) assert_ok(plx_members_learn(&members, &share, &err));
    stop_log(NULL);
    plx_members_close(&members);
    plx_team_close(&team);
    sample_free(&set);
    plx_net_destroy(shape);
}

/* A step is two launches, whatever the count of nets. The host waits once an epoch, and once more
 * when the arena grows. */
static void assert_two_launches(const char *module, size_t pass_groups, size_t update_groups) {
    assert_launches(module, "pass", EPOCHS * STEPS, pass_groups);
    assert_launches(module, "update", EPOCHS * STEPS, update_groups);
    assert_int_equal(find("launch").count, EPOCHS * (2 * STEPS + 1));
    assert_int_equal(find("replay").count, EPOCHS - 1);
    assert_in_range(find("wait").count, EPOCHS, EPOCHS + 3);
    assert_int_equal(find("context").count, 0);
}

/* Its three layers are 36 tiles of 32 x 32, or 10 of 64 x 64. */
static void members_share_two_launches_a_step(void **state) {
    (void)state;
    static const size_t sizes[] = {128, 128, 128, 16, 0};
    train_members(sizes, 1, 256, STEPS, "float32");
    assert_two_launches("float_8", 32, 36);
    train_members(sizes, 1, 256, STEPS, "tf32");
    assert_two_launches("tensor_16", 16, 36);
    train_members(sizes, 8, 256, STEPS, "float32");
    assert_two_launches("float_16", FULL, 8 * 36);
    train_members(sizes, 8, 256, STEPS, "tf32");
    assert_two_launches("tensor_16", FULL, 8 * 36);
    train_members(sizes, 64, 256, STEPS, "tf32");
    assert_two_launches("tensor_32", 4 * FULL, 64 * 10);
}

static void a_lone_net_takes_two_launches_a_step(void **state) {
    (void)state;
    train_members((size_t[]){128, 128, 128, 0}, 1, 256, STEPS, "float32");
    assert_two_launches("float_8", 32, 32);
    train_members((size_t[]){784, 128, 10, 0}, 1, 256, STEPS, "float32");
    assert_two_launches("float_8", 32, 25 * 4 + 4);
}

/* At half the benchmark's side, which would take the stand-in gigabytes. */
static void each_wide_product_fills_the_card(void **state) {
    (void)state;
    train_members((size_t[]){2048, 2048, 2048, 0}, 1, 2048, 1, "float32");
    assert_launches("wide", "forward_128", 2 * EPOCHS, 2 * FULL);
    assert_launches("wide", "backward_128", EPOCHS, 2 * FULL);
    assert_launches("wide", "update_128", 2 * EPOCHS, 2 * FULL);
    assert_int_equal(find("launch").count,
                     EPOCHS * 9); /* inputs, loss, biases and the loss's sum */
}

static void boltzmann_steps_fill_the_card_and_are_replayed(void **state) {
    (void)state;
    enum { UNITS = 512, BATCH = 64, ALL = 300 };
    static float weights[UNITS * UNITS], biases[2 * UNITS], rows[BATCH * UNITS];
    plx_machine machine = {.n_visible = UNITS,
                           .n_hidden = UNITS,
                           .most_rows = BATCH,
                           .weights = weights,
                           .biases = biases,
                           .base = biases,
                           .learns = true};
    static const plx_layer way[] = {PLX_DATA, PLX_DATA_HIDDEN, PLX_CHAIN, PLX_CHAIN_HIDDEN};
    plx_gibbs *gibbs;
    assert_ok(plx_gibbs_create(&gibbs, "cuda", &machine, NULL, &err));
    start_log();
    for (uint64_t round = 0; round < 3 * ALL;) {
        gibbs->ops->put(gibbs, PLX_DATA, rows, BATCH);
        for (int i = 0; i < 3; i++)
            gibbs->ops->half_step(gibbs, &(plx_half_step){.from = way[i],
                                                          .to = way[i + 1],
                                                          .draws = true,
                                                          .round = round++,
                                                          .n_rows = BATCH});
        gibbs->ops->learn(gibbs, &(plx_contrast){.n_data = BATCH, .n_chains = BATCH});
    }
    assert_ok(gibbs->ops->store(gibbs, &err));
    assert_launches("gibbs", "step_up", 2 * ALL, FULL);
    assert_launches("gibbs", "step_down", ALL, FULL);
    assert_launches("gibbs", "contrast", ALL, 2 * FULL + 1);
    assert_int_equal(find("launch").count, 5 * ALL);
    assert_true(find("replay").sum >= 5 * ALL * 9 / 10);
    assert_int_equal(find("wait").count, 1);
    plx_gibbs_destroy(gibbs);
}

static void scan_once(size_t n_experts, size_t n_hidden, size_t side) {
    static float maps[640 * 480];
    plx_bank *bank;
    plx_region regions[68];
    plx_image image = make_hard_image(640, 480, PLX_PIXEL_U8);
    test_expert expert =
        make_expert((expert_shape){11, 11, 0, {n_hidden}, PLX_NORMALISE_LENGTH}, 1);
    assert_ok(plx_bank_create(
        &bank, &(plx_bank_options){.struct_size = sizeof(plx_bank_options), .device = "cuda"},
        &err));
    for (size_t i = 0; i < n_experts; i++) {
        regions[i] = (plx_region){.expert = i,
                                  .x = (int64_t)(side * i),
                                  .width = side ? side + 10 : 0,
                                  .height = side ? side + 10 : 0,
                                  .map = maps + i * side * side};
        assert_ok(plx_bank_add(bank, expert.model, NULL, NULL, &err));
    }
    for (int turn = 0; turn < 2; turn++) {
        start_log();
        assert_ok(plx_bank_scan(bank, &image, regions, n_experts, &err));
    }
    stop_log(NULL);
    plx_bank_destroy(bank);
    free_expert(&expert);
    free((void *)image.pixels);
    assert_int_equal(find("launch").count, 1);
    assert_int_equal(find("wait").count, 1);
}

static void a_frame_is_one_launch_and_one_wait(void **state) {
    (void)state;
    scan_once(1, 32, 0);
    assert_launches("scan", "scan_in_fours", 1, 20 * 15);
    scan_once(68, 7, 9);
    assert_launches("scan", "scan_in_local", 1, 68);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(members_share_two_launches_a_step, stop_log),
        cmocka_unit_test_teardown(a_lone_net_takes_two_launches_a_step, stop_log),
        cmocka_unit_test_teardown(each_wide_product_fills_the_card, stop_log),
        cmocka_unit_test_teardown(boltzmann_steps_fill_the_card_and_are_replayed, stop_log),
        cmocka_unit_test_teardown(a_frame_is_one_launch_and_one_wait, stop_log)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
