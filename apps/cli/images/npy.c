/* An image in NumPy's format: height x width, or height x width x channels. */
#include <math.h>

#include "cli/images/reader.h"

static plx_status put_rows(reader *r, const plx_data *table, const plx_npy_info *info) {
    if (info->n_axes < 2 || info->n_axes > 3 ||
        info->last_axis > (info->n_axes == 3 ? 4 : SIZE_MAX))
        return fail(r->err, PLX_ERR_FORMAT,
                    "%.200s is no image; expected the shape (height, width), or with a third axis "
                    "of 1 to 4 channels",
                    r->path);
    if (info->kind == 'S' || info->kind == 'U')
        return fail(r->err, PLX_ERR_UNSUPPORTED,
                    "%.200s: expected pixels that are booleans, integers or floats", r->path);
    r->n_channels = info->n_axes == 3 ? info->last_axis : 1;
    if (info->kind == 'b' || (info->kind == 'u' && info->cell_size <= 2))
        r->white = info->cell_size == 2 ? UINT16_MAX : UINT8_MAX;
    size_t height = plx_data_row_count(table), width = plx_data_column_count(table) / r->n_channels;
    plx_status status = begin_image(r, width, height, 1);
    double samples[4] = {0};
    for (size_t y = 0; status == PLX_OK && y < height; y++)
        for (size_t x = 0; x < width; x++) {
            for (size_t c = 0; c < r->n_channels; c++) {
                double cell = plx_data_number(table, y, x * r->n_channels + c);
                samples[c] = info->kind == 'b' && cell ? UINT8_MAX : cell;
                if (!isfinite((float)cell))
                    return fail(r->err, PLX_ERR_DATA, "%.200s: the pixel (%zu, %zu) is not finite",
                                r->path, x, y);
            }
            put_pixel(r, x, y, samples);
        }
    return status;
}

plx_status read_npy(reader *r) {
    char *bytes = NULL, block[BUFSIZ];
    size_t size = 0;
    FILE *copy = open_memstream(&bytes, &size);
    for (size_t count; copy && (count = fread(block, 1, sizeof block, r->file));)
        fwrite(block, 1, count, copy);
    bool has_failed = !copy || ferror(copy);
    has_failed |= copy && fclose(copy);
    plx_npy_info info = {.struct_size = sizeof info};
    plx_data *table = NULL;
    plx_status status = has_failed ? fail(r->err, PLX_ERR_MEMORY, "out of memory")
                                   : plx_data_view_npy(&table, bytes, size, r->path, &info, r->err);
    if (status == PLX_OK) status = put_rows(r, table, &info);
    plx_data_destroy(table);
    free(bytes);
    return status;
}
