/* IDX, the format of MNIST: two zero bytes, a type, the number of axes, each axis's length in 32
 * bits, and the cells. Everything is big-endian. */
#include "core/error.h"
#include "formats/array.h"

static bool find_type(unsigned char code, plx_cell_type *type) {
    switch (code) {
    case 0x08: *type = PLX_U8; return true;
    case 0x09: *type = PLX_I8; return true;
    case 0x0b: *type = PLX_I16; return true;
    case 0x0c: *type = PLX_I32; return true;
    case 0x0d: *type = PLX_F32; return true;
    case 0x0e: *type = PLX_F64; return true;
    default: return false;
    }
}

bool plx_is_idx(const plx_input *input) {
    const unsigned char *bytes = (const unsigned char *)input->bytes;
    plx_cell_type type;
    return input->size >= 4 && !bytes[0] && !bytes[1] && find_type(bytes[2], &type);
}

plx_status plx_read_idx(plx_data **out, const plx_read_request *request, plx_error *err) {
    const plx_input *input = request->input;
    const unsigned char *bytes = (const unsigned char *)input->bytes;
    plx_array array = {.n_axes = bytes[3], .swapped = !PLX_BIG_ENDIAN};
    find_type(bytes[2], &array.type);
    array.cell_size = plx_cell_size(array.type);
    array.start = 4 + 4 * array.n_axes;
    if (array.n_axes > PLX_MAX_AXES)
        return plx_fail(err, PLX_ERR_LIMIT, "%s: the array has %zu axes, but the limit is %d",
                        input->path, array.n_axes, PLX_MAX_AXES);
    if (array.start > input->size)
        return plx_fail(err, PLX_ERR_FORMAT, "%s: the IDX header is cut short", input->path);
    for (size_t i = 0; i < 4 * array.n_axes; i++)
        array.shape[i / 4] = array.shape[i / 4] << 8 | bytes[4 + i];
    return plx_array_table(out, input, &array, err);
}
