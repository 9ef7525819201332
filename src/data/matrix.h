/* Cells of one numeric type, where and as a file or a caller laid them out. */
#ifndef PLX_DATA_MATRIX_H
#define PLX_DATA_MATRIX_H

#include <stdbool.h>
#include <stddef.h>

typedef enum plx_cell_type {
    PLX_U8,
    PLX_I8,
    PLX_U16,
    PLX_I16,
    PLX_U32,
    PLX_I32,
    PLX_U64,
    PLX_I64,
    PLX_F16,
    PLX_F32,
    PLX_F64
} plx_cell_type;

typedef struct plx_matrix {
    const unsigned char *cells; /* need not be aligned */
    size_t n_columns;
    plx_cell_type type;
    bool swapped;          /* the bytes of a cell are not in this machine's order */
    size_t row_stride;     /* in bytes */
    const size_t *offsets; /* of each column from its row's start; NULL if they lie side by side */
} plx_matrix;

#define PLX_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

size_t plx_cell_size(plx_cell_type type);
static inline bool plx_cell_is_integer(plx_cell_type type) { return type < PLX_F16; }

/* Converts `count` cells of a row, from column `first` on. */
void plx_matrix_read(const plx_matrix *matrix, size_t row, size_t first, size_t count, double *out);

#endif
