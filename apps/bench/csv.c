/* The csv workload: a header and 100,000 rows of 50 decimals, read from the page cache. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/timing.h"
#include "bench/workload.h"

enum { ROWS = 100000, COLUMNS = 50 };

typedef struct table {
    bench_run *run;
    char path[PATH_MAX];
    long size;
    plx_data *data;
} table;

static double cell(size_t row, size_t column) {
    return rint(1e6 * bench_draw(STREAM_CELLS, row * COLUMNS + column)) / 1e6;
}

static bool write_table(table *t, int descriptor) {
    FILE *file = fdopen(descriptor, "w");
    if (!file) {
        close(descriptor);
        return bench_fail(t->run, "out of memory");
    }
    for (size_t c = 0; c < COLUMNS; c++) fprintf(file, "x%zu%c", c, c + 1 < COLUMNS ? ',' : '\n');
    for (size_t row = 0; row < ROWS; row++)
        for (size_t c = 0; c < COLUMNS; c++)
            fprintf(file, "%.6f%c", cell(row, c), c + 1 < COLUMNS ? ',' : '\n');
    t->size = ftell(file);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) ||
           bench_fail(t->run, "cannot write %s: %s", t->path, strerror(errno));
}

static bool read_table(void *context) {
    table *t = context;
    plx_data_destroy(t->data);
    plx_data_options options = {.struct_size = sizeof options, .threads = t->run->threads};
    return plx_data_open(&t->data, t->path, &options, &t->run->err) == PLX_OK;
}

static bool time_reading(table *t) {
    double seconds = seconds_per_pass(read_table, t), sum = 0;
    if (isnan(seconds)) return false;
    if (plx_data_row_count(t->data) != ROWS || plx_data_column_count(t->data) != COLUMNS)
        return bench_fail(t->run, "wrong result: the table's shape is not %d x %d", ROWS, COLUMNS);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t c = 0; c < COLUMNS; c++) {
            float got = (float)plx_data_number(t->data, row, c), want = (float)cell(row, c);
            if (got != want)
                return bench_fail(t->run, "wrong result: %.9g was read as %.9g", want, got);
            sum += got;
        }
    bench_report(t->run, "rate", 1e-6 * (double)t->size / seconds);
    bench_report(t->run, "checksum", sum);
    bench_report_device(t->run, "cpu", (size_t)t->run->threads);
    return true;
}

bool bench_csv(bench_run *run) {
    table t = {.run = run};
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = P_tmpdir;
    snprintf(t.path, sizeof t.path, "%s/plexa-bench-XXXXXX", folder);
    int descriptor = mkstemp(t.path);
    if (descriptor < 0) return bench_fail(run, "cannot write in %s: %s", folder, strerror(errno));
    bool ok = write_table(&t, descriptor) && time_reading(&t);
    plx_data_destroy(t.data);
    unlink(t.path);
    return ok;
}
