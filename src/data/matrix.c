#include "data/matrix.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

size_t plx_cell_size(plx_cell_type type) {
    static const unsigned char sizes[] = {
        [PLX_U8] = 1,  [PLX_I8] = 1,  [PLX_U16] = 2, [PLX_I16] = 2, [PLX_U32] = 4, [PLX_I32] = 4,
        [PLX_U64] = 8, [PLX_I64] = 8, [PLX_F16] = 2, [PLX_F32] = 4, [PLX_F64] = 8};
    return sizes[type];
}

/* IEEE 754 binary16: a sign, 5 bits of exponent with a bias of 15, and 10 bits of fraction. */
static double from_half(uint16_t bits) {
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? fraction * 0x1p-24
                                  : (1024 + fraction) * 0x1p-25 * (1u << exponent);
    return bits >> 15 ? -size : size;
}

#define CONVERT(stored_type, to_double)                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        stored_type stored;                                                                        \
        memcpy(&stored, cells + i * sizeof stored, sizeof stored);                                 \
        out[i] = to_double(stored);                                                                \
    }

static void convert(plx_cell_type type, const unsigned char *restrict cells, size_t count,
                    double *restrict out) {
    switch (type) {
    case PLX_U8: CONVERT(uint8_t, (double)) break;
    case PLX_I8: CONVERT(int8_t, (double)) break;
    case PLX_U16: CONVERT(uint16_t, (double)) break;
    case PLX_I16: CONVERT(int16_t, (double)) break;
    case PLX_U32: CONVERT(uint32_t, (double)) break;
    case PLX_I32: CONVERT(int32_t, (double)) break;
    case PLX_U64: CONVERT(uint64_t, (double)) break;
    case PLX_I64: CONVERT(int64_t, (double)) break;
    case PLX_F16: CONVERT(uint16_t, from_half) break;
    case PLX_F32: CONVERT(float, (double)) break;
    case PLX_F64: CONVERT(double, (double)) break;
    }
}

void plx_matrix_read(const plx_matrix *matrix, size_t row, size_t first, size_t count,
                     double *out) {
    size_t size = plx_cell_size(matrix->type);
    const unsigned char *start = matrix->cells + row * matrix->row_stride;
    if (!matrix->offsets && !matrix->swapped) {
        convert(matrix->type, start + first * size, count, out);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const unsigned char *cell =
            start + (matrix->offsets ? matrix->offsets[first + i] : (first + i) * size);
        unsigned char bytes[8] = {0};
        for (size_t b = 0; b < size; b++) bytes[b] = cell[matrix->swapped ? size - 1 - b : b];
        convert(matrix->type, bytes, 1, &out[i]);
    }
}
