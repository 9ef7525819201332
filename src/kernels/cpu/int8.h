/* The kernels of int8 models. They have instruction sets of their own: see cmake/isa.cmake. */
#ifndef PLX_KERNELS_CPU_INT8_H
#define PLX_KERNELS_CPU_INT8_H

#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/isa.h"

/* No panel is wider. Each array below, and each row of operands or outputs, is padded by this. */
enum { PLX_INT8_PADDING = 32 };

/* y = clamp((bias + the weighted sum) >> shift, 0, top), and then any table. */
typedef struct plx_int8_product {
    struct plx_int8_run {
        size_t first, n_words; /* operands from `first` on, `depth` to a word */
    } runs[2];
    size_t to, n_to;
    const int32_t *weights; /* [panel][word][target] */
    const int32_t *biases, *shifts, *tops;
    const int32_t *offsets; /* NULL unless y + offset is an output */
    const int32_t *table;   /* NULL, or 32 of a segment's start + 65536 x its rise */
} plx_int8_product;

/* value = clamp((round((x - origin) scale) - low) 256 >> shift, 0, 255), or `missing` for NaN. */
typedef struct plx_int8_columns {
    size_t count;
    const float *origins, *scales;
    const int32_t *lows, *shifts, *missing;
} plx_int8_columns;

/* Rows of operands, and of outputs; the strides count elements. */
typedef struct plx_int8_rows {
    size_t count;
    void *operands;
    int32_t *outputs;
    size_t stride, output_stride;
} plx_int8_rows;

typedef struct plx_int8_kernels {
    const char *isa;
    size_t depth, panel;
    int32_t zero; /* an operand is its value less this */
    void (*multiply)(const plx_int8_product *product, const plx_int8_rows *rows);
    /* These two set the first operands: of all rows from floats, and of one row from bytes. */
    void (*encode)(const plx_int8_columns *columns, const float *cells, const plx_int8_rows *rows);
    void (*widen)(const uint8_t *values, size_t count, const plx_int8_rows *rows, size_t row);
    /* answers = outputs x step + origin */
    void (*decode)(const plx_int8_rows *rows, size_t width, const float *steps,
                   const float *origins, float *answers);
} plx_int8_kernels;

extern const plx_int8_kernels plx_int8_kernels_portable, plx_int8_kernels_neon,
    plx_int8_kernels_neon_dot, plx_int8_kernels_avx2, plx_int8_kernels_avx_vnni,
    plx_int8_kernels_avx512_vnni;

/* Those that this processor runs, from the best down, and then NULL. */
const plx_int8_kernels *plx_int8_kernels_at(size_t index);
/* The best that PLEXA_ISA allows; NULL if that names no instruction set. */
const plx_int8_kernels *plx_int8_kernels_best(void);

#endif
