/* A large table is the same on any number of threads, whatever turns up late in it. */
#include <stdio.h>
#include <string.h>

#include "data/table.h"
#include "math/philox.h"
#include "support/check.h"

enum { N_ROWS = 45000, N_ODDITIES = 8 };
static const char path[] = "threads.csv";

/* A quoted cell with a line in it that looks like a row is the trap for a scan from the middle. */
static void write_row(FILE *file, plx_random *random, size_t row, unsigned seed, double *sum) {
    double x = floor(1e5 * plx_random_signed(random));
    unsigned oddity = row > 9000 && plx_random_bits(random) % 2000 == 0 ? 1 + seed % N_ODDITIES : 0;
    const char *odd[] = {NULL, "", "word", "007", "\"a\n1,2,3,4\n\"", "1e-310", "NA", "-", "1.50"};
    if (seed % 3 == 1) fprintf(file, "kind%u,", plx_random_bits(random) % 40);
    fprintf(file, "%.0f,%.6f,%zu,", x, plx_random_signed(random), row % 7);
    if (oddity)
        fprintf(file, "%s\n", odd[oddity]);
    else
        fprintf(file, "%.4f\n", 2 + plx_random_signed(random));
    if (oddity && seed % 2) fputs("\n", file);
    *sum += x;
}

static void write_table(unsigned seed) {
    FILE *file = fopen(path, "w");
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    double sum = 0;
    assert_non_null(file);
    fputs(seed % 3 == 1 ? "kind,a,b,c,d\n" : "a,b,c,d\n", file);
    for (size_t row = 0; row < N_ROWS; row++) write_row(file, &random, row, seed, &sum);
    if (seed % 3 == 1) fprintf(file, "Total,%.0f,,,\n", sum);
    assert_int_equal(fclose(file), 0);
}

static plx_data *read_on(int64_t threads) {
    plx_data *data;
    plx_data_options options = {.struct_size = sizeof options, .threads = threads};
    assert_ok(plx_data_open(&data, path, &options, &err));
    assert_int_equal(data->n_rows, N_ROWS);
    return data;
}

static void assert_same_column(const plx_data *got, const plx_data *want, size_t c) {
    const plx_column *a = &got->columns[c], *b = &want->columns[c];
    assert_string_equal(a->info.type, b->info.type);
    assert_int_equal(a->info.n_missing, b->info.n_missing);
    assert_int_equal(a->info.n_distinct, b->info.n_distinct);
    assert_true(a->least == b->least && a->most == b->most);
    for (size_t i = 0; a->words && i < a->words->count; i++)
        assert_string_equal(a->words->words[i], b->words->words[i]);
    for (size_t row = 0; row < N_ROWS; row++) {
        double x = plx_table_cell(got, row, c), y = plx_table_cell(want, row, c);
        assert_true(x == y || (isnan(x) && isnan(y)));
    }
}

static void threads_change_no_cell(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < 12; seed++) {
        write_table(seed);
        plx_data *want = read_on(1), *got = read_on(2 + seed % 3);
        for (size_t c = 0; c < want->n_columns; c++) assert_same_column(got, want, c);
        assert_memory_equal(got->parts[0].lines, want->parts[0].lines, N_ROWS * sizeof(size_t));
        plx_data_destroy(got);
        plx_data_destroy(want);
    }
    remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_change_no_cell)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
