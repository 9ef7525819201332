#include "formats/array.h"

#include "core/error.h"

/* In the file the first axis runs fastest. */
static void find_columns(const plx_array *array, size_t n_columns, size_t *offsets) {
    for (size_t column = 0; column < n_columns; column++) {
        size_t rest = column, steps = 0;
        for (size_t axis = array->n_axes; --axis; rest /= array->shape[axis])
            steps = steps * array->shape[axis] + rest % array->shape[axis];
        offsets[column] = steps * array->shape[0] * array->cell_size;
    }
}

plx_status plx_array_table(plx_data **out, const plx_input *input, const plx_array *array,
                           plx_error *err) {
    size_t n_bytes = array->n_axes ? array->cell_size : 0, n_there = input->size - array->start;
    for (size_t axis = 0; axis < array->n_axes; axis++)
        if (__builtin_mul_overflow(n_bytes, array->shape[axis], &n_bytes))
            return plx_fail(err, PLX_ERR_FORMAT, "%s: the header gives an impossibly large shape",
                            input->path);
    if (!n_bytes)
        return plx_fail(err, PLX_ERR_DATA, "%s: the array has no rows or no columns", input->path);
    if (n_bytes != n_there)
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s: found %zu bytes of cells, expected the %zu that the header gives%s",
                        input->path, n_there, n_bytes,
                        n_there < n_bytes ? "; the file is cut short" : "");
    size_t n_rows = array->shape[0], n_columns = n_bytes / array->cell_size / n_rows;
    PLX_TRY(plx_table_begin(out, input->path, n_rows, n_columns, 0, err));
    plx_matrix *matrix = &(*out)->parts[PLX_MAIN_PART].matrix;
    matrix->cells = (const unsigned char *)input->bytes + array->start;
    matrix->type = array->type;
    matrix->swapped = array->swapped && array->cell_size > 1;
    matrix->row_stride = n_columns * array->cell_size;
    if (!array->column_major || n_columns == 1) return PLX_OK;
    size_t *offsets = plx_arena_alloc(&(*out)->owned, n_columns, sizeof *offsets);
    if (!offsets) return plx_fail_memory(err);
    find_columns(array, n_columns, offsets);
    matrix->offsets = offsets, matrix->row_stride = array->cell_size;
    return PLX_OK;
}
