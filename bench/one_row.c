/* Prints the nanoseconds of one call of PREDICT, over the rows of floats on standard input. */
#include <stdio.h>

#include "bench/timing.h"

enum { MAX_CELLS = 1 << 20 };

int PREDICT(const float *row, float *outputs);

static float cells[MAX_CELLS], outputs[100];
static size_t n_rows;

static bool predict_all(void *context) {
    (void)context;
    for (size_t i = 0; i < n_rows; i++)
        if (PREDICT(cells + i * N_COLUMNS, outputs) < 0) return false;
    return true;
}

int main(void) {
    n_rows = fread(cells, sizeof(float) * N_COLUMNS, MAX_CELLS / N_COLUMNS, stdin);
    printf("%g\n", 1e9 * seconds_per_pass(predict_all, NULL) / (double)n_rows);
    return 0;
}
