/* Counting allocations, which takes a sanitizer. */
#include <math.h>

#include "support/models.h"

/* The sanitizers' allocators offer this; a plain build leaves it NULL. */
__attribute__((weak)) int
__sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                          void (*on_free)(const volatile void *));

static volatile size_t n_allocations;
static void count_allocation(const volatile void *at, size_t size) {
    (void)at, (void)size;
    n_allocations++;
}
static void ignore_release(const volatile void *at) { (void)at; }

/* The state is the kind. A tabular model takes the colour as a sparse row. */
static void predicting_allocates_nothing(void **state) {
    enum { ROWS = 3000 };
    static double answers[ROWS][3];
    if (!__sanitizer_install_malloc_and_free_hooks) {
        print_message("allocations are counted only in a build with sanitizers\n");
        skip();
        return;
    }
    plx_data *data = sample_table(ROWS, 1);
    plx_model_options options = {
        .struct_size = sizeof options, .kind = *state, .target = "side", .ignore = "sum"};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    plx_predictor *predictor;
    __sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_release);
    assert_ok(plx_predictor_create(&predictor, model, NULL, &err));
    assert_ok(plx_predictor_bind(predictor, data, &err));
    size_t after_set_up = n_allocations;
    assert_ok(plx_predictor_run(predictor, (double[]){0.5, NAN, 0},
                                (const char *[]){NULL, NULL, "red"}, 1, answers[0], &err));
    assert_ok(plx_predictor_run_bound(predictor, 0, ROWS, answers[0], &err));
    assert_true(after_set_up > 0);
    assert_int_equal(n_allocations, after_set_up);
    plx_predictor_destroy(predictor);
    plx_model_destroy(model);
    plx_data_destroy(data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(predicting_allocates_nothing, "mlp"),
        cmocka_unit_test_prestate(predicting_allocates_nothing, "tabular")};
    return cmocka_run_group_tests(tests, enter_model_folder, leave_model_folder);
}
