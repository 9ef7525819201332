/* What npy and IDX share: a header with a shape, and then the cells. */
#ifndef PLX_FORMATS_ARRAY_H
#define PLX_FORMATS_ARRAY_H

#include "formats/data_formats.h"

#define PLX_MAX_AXES 64

typedef struct plx_array {
    size_t shape[PLX_MAX_AXES];
    size_t n_axes;
    size_t start; /* of the cells in the file; within its size */
    size_t cell_size;
    plx_cell_type type;
    bool swapped;
    bool column_major;
} plx_array;

/* Checks the shape against the file's size, and begins a table over the cells: a row for each step
 * of the first axis, with the others flattened so that the last runs fastest. */
plx_status plx_array_table(plx_data **out, const plx_input *input, const plx_array *array,
                           plx_error *err);

#endif
