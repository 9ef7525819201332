/* Patterns in place, copied and read all hold the standardised table. */
#include <math.h>

#include "data/patterns.h"
#include "support/pipelines.h"

/* A row is a class, a weight and more inputs than are encoded at once. */
enum { ROWS = 40, INPUTS = 300, COLUMNS = 2 + INPUTS };

typedef struct arrays {
    uint8_t bytes[ROWS][COLUMNS];
    float floats[ROWS][COLUMNS];
    double doubles[ROWS][COLUMNS];
} arrays;

static arrays cells;
static const uint32_t picked[] = {31, 2, 17, 39, 0};
static const float class_weights[] = {1, 10, 100};

static void draw_cells(double shift) {
    uint64_t seed = 4;
    for (size_t row = 0; row < ROWS; row++)
        for (size_t c = 0; c < COLUMNS; c++) {
            cells.bytes[row][c] = (uint8_t)(c ? table_draw(&seed, 256) : row % 3);
            cells.doubles[row][c] = cells.bytes[row][c] + (c < 2 ? 0 : shift);
            cells.floats[row][c] = (float)cells.doubles[row][c];
        }
}

static double standardised(size_t row, size_t column) {
    double mean = 0, variance = 0;
    for (size_t r = 0; r < ROWS; r++) mean += cells.doubles[r][column] / ROWS;
    for (size_t r = 0; r < ROWS; r++) variance += pow(cells.doubles[r][column] - mean, 2) / ROWS;
    return (cells.doubles[row][column] - mean) / sqrt(variance);
}

/* As src/core/rows.h defines a view. */
static void fetch(const plx_patterns *set, uint32_t i, float *inputs, float *targets,
                  float *weight) {
    const plx_rows *rows = &set->rows;
    *weight = 1;
    if (set->read) {
        assert_ok(set->read(set->context, &i, 1, inputs, targets, weight, &err));
        return;
    }
    size_t row = plx_row_at(rows, i);
    for (size_t c = 0, at = row * rows->input_stride; c < INPUTS; c++, at++) {
        inputs[c] = rows->bytes ? (float)rows->bytes[at] : rows->floats[at];
        if (rows->scale) inputs[c] = inputs[c] * rows->scale[c] + rows->offset[c];
    }
    for (size_t c = 0; c < rows->n_outputs; c++)
        targets[c] = rows->classes ? (float)(rows->classes[row] == c) : rows->targets[row];
    if (rows->weights) *weight = rows->weights[row];
}

typedef enum storage { IN_PLACE, COPIED, READ } storage;

static void check_task(const char *kind, const void *values, size_t n_bytes, storage want,
                       plx_task task) {
    char descr[8] = {'\'', '=', kind[0], kind[1], '\''};
    size_t size;
    char *npy = table_npy(descr, "False", "(40, 302)", values, n_bytes, &size);
    plx_data *data;
    assert_ok(table_open_bytes(&data, npy, size, (plx_data_options){0}));
    free(npy);
    fitted_table f;
    assert_ok(fit_table(
        &f, data,
        (plx_pipeline_options){
            .target = "1", .weight = "2", .task = task, .scaling = PLX_SCALING_STANDARD}));
    if (want != COPIED) f.binding->most_copied = 0;
    bool classifies = task == PLX_TASK_CLASSIFICATION;
    plx_patterns *set;
    assert_ok(
        plx_binding_patterns(&set, f.binding, picked, 5, classifies ? class_weights : NULL, &err));
    const plx_matrix *file = &data->parts[PLX_MAIN_PART].matrix;
    const void *start = set->rows.bytes ? (const void *)set->rows.bytes : set->rows.floats;
    assert_int_equal(set->read                                              ? READ
                     : start == file->cells + 2 * plx_cell_size(file->type) ? IN_PLACE
                                                                            : COPIED,
                     want);
    assert_int_equal(plx_patterns_count(set), 5);
    for (uint32_t i = 0; i < 5; i++) {
        float inputs[INPUTS], targets[3] = {NAN, NAN, NAN}, weight;
        size_t row = picked[i];
        fetch(set, i, inputs, targets, &weight);
        for (size_t c = 0; c < INPUTS; c++) assert_near(inputs[c], standardised(row, c + 2), 1e-6);
        for (size_t c = 0; classifies && c < 3; c++) assert_near(targets[c], c == row % 3, 0);
        if (!classifies) assert_near(targets[0], standardised(row, 0), 1e-6);
        assert_near(weight, cells.floats[row][1] * (classifies ? class_weights[row % 3] : 1), 0);
    }
    plx_patterns_destroy(set);
    fitted_table_free(&f);
}

static void check(const char *kind, const void *values, size_t n_bytes, storage want) {
    check_task(kind, values, n_bytes, want, PLX_TASK_CLASSIFICATION);
    check_task(kind, values, n_bytes, want, PLX_TASK_REGRESSION);
}

static void bytes_and_floats_stay_in_the_file(void **state) {
    (void)state;
    draw_cells(0);
    check("u1", cells.bytes, sizeof cells.bytes, IN_PLACE);
    check("f4", cells.floats, sizeof cells.floats, IN_PLACE);
}

static void other_types_are_copied_or_read(void **state) {
    (void)state;
    draw_cells(0);
    check("f8", cells.doubles, sizeof cells.doubles, COPIED);
    check("f8", cells.doubles, sizeof cells.doubles, READ);
}

static void floats_far_from_zero_keep_their_digits(void **state) {
    (void)state;
    draw_cells(8e6);
    check("f4", cells.floats, sizeof cells.floats, READ);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_and_floats_stay_in_the_file),
        cmocka_unit_test(other_types_are_copied_or_read),
        cmocka_unit_test(floats_far_from_zero_keep_their_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
