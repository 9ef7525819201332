#include "cases.h"

enum { PANELS = 3, WIDTH = 16 * PANELS, STRIDE = WIDTH + 16, SIZE = 16 * STRIDE };

static void check_columns(const plx_kernels *kernels) {
    enum { COUNT = 16 * WIDTH };
    float *rows = draw(SIZE), *columns = draw(COUNT), *want = draw(COUNT);
    float *back = draw(SIZE), *want_back = copy_of(back, SIZE);
    for (size_t i = 0; i < 16; i++)
        for (size_t j = 0; j < WIDTH; j++)
            want[16 * j + i] = want_back[i * STRIDE + j] = rows[i * STRIDE + j];
    kernels->to_columns(rows, STRIDE, 16, PANELS, columns);
    expect("to_columns", columns, want, COUNT, 0);
    kernels->from_columns(columns, PANELS, back, STRIDE);
    expect("from_columns", back, want_back, SIZE, 0);
    forget();
}

static void check_fetch(const plx_kernels *kernels, size_t count, bool is_bytes, bool is_scaled) {
    static const uint32_t order[] = {3, 0, 3};
    plx_rows rows = {.count = 3, .order = order, .n_inputs = count, .input_stride = count};
    if (is_bytes)
        rows.bytes = (const uint8_t *)draw(count);
    else
        rows.floats = draw(4 * count);
    if (is_scaled) rows.scale = draw(count), rows.offset = draw(count);
    float *values = draw(SIZE), *want = copy_of(values, SIZE);
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < plx_padded(count); j++)
            want[i * STRIDE + j] = j < count ? plx_row_input(&rows, order[i], j) : 0;
    kernels->fetch(&rows, values, STRIDE);
    expect("fetch", values, want, SIZE, 0);
    float *outputs = draw(3 * count);
    kernels->deliver((plx_area){3, PANELS, STRIDE}, count, values, outputs);
    for (size_t i = 0; i < 3; i++)
        expect("deliver", outputs + i * count, values + i * STRIDE, count, 0);
    forget();
}

static void check_linear(const plx_kernels *kernels) {
    float *m = draw(4), *x = draw(SIZE), *y = draw(SIZE), want[2][SIZE];
    for (size_t i = 0; i < SIZE; i++)
        want[0][i] = m[0] * x[i] + m[1] * y[i], want[1][i] = m[2] * x[i] + m[3] * y[i];
    kernels->mix(SIZE / 16, m, x, y);
    expect("mix", x, want[0], SIZE, 2e-7f);
    expect("mix", y, want[1], SIZE, 2e-7f);
    for (size_t i = 0; i < SIZE; i++) want[0][i] = m[0] * x[i] + y[i];
    kernels->mix(SIZE / 16, m, x, NULL);
    kernels->add(SIZE / 16, y, x);
    expect("mix and add", x, want[0], SIZE, 0);
    for (size_t i = 0; i < SIZE; i++)
        want[1][i] = i / WIDTH < 4 ? m[i / WIDTH] * x[i / WIDTH * STRIDE + i % WIDTH] : y[i];
    kernels->scale_rows((plx_area){4, PANELS, STRIDE}, m, x, y);
    expect("scale_rows", y, want[1], SIZE, 0);
    forget();
}

void check_moves(const plx_kernels *kernels) {
    check_columns(kernels);
    check_linear(kernels);
    for (size_t count = 1; count <= WIDTH; count++)
        for (int form = 0; form < 4; form++) check_fetch(kernels, count, form & 1, form & 2);
}
