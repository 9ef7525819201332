/* An image in NumPy's format: height x width, or height x width x channels. The library reads such
 * a file only as a table, which keeps neither the channels nor the type of the cells. */
#include <math.h>

#include "cli/images/reader.h"

enum { MAX_HEADER = 4096 };

typedef struct array {
    size_t shape[3], size; /* of a cell */
    char kind;
    bool is_big_endian, is_by_column;
} array;

static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": (") : "";
}

static plx_status parse_header(const reader *r, const char *header, array *a) {
    const char *type = value_of(header, "descr"), *at = value_of(header, "shape");
    size_t n_axes = 0;
    for (char *end; *at >= '0' && *at <= '9' && n_axes < 3; at = end + strspn(end, "L, "))
        a->shape[n_axes++] = strtoul(at, &end, 10);
    if (*at != ')' || n_axes < 2 || !a->shape[2] || a->shape[2] > 4)
        return fail(r->err, PLX_ERR_FORMAT,
                    "%.200s is no image; expected the shape (height, width), or with a third axis "
                    "of 1 to 4 channels",
                    r->path);
    a->is_by_column = *value_of(header, "fortran_order") == 'T';
    a->is_big_endian = *type == '>';
    if (strlen(type) > 3 && strchr("'\"", type[3]) && strchr("1248", type[2]))
        a->kind = type[1], a->size = (size_t)(type[2] - '0');
    if (a->kind == 'f' ? a->size > 1 : a->kind && strchr("bui", a->kind)) return PLX_OK;
    return fail(r->err, PLX_ERR_UNSUPPORTED,
                "%.200s: expected pixels that are booleans, integers or floats", r->path);
}

static plx_status read_header(const reader *r, array *a) {
    unsigned char start[12] = {0};
    char header[MAX_HEADER + 1] = "";
    if (fread(start, 1, 10, r->file) != 10 || memcmp(start, "\x93NUMPY", 6) != 0 ||
        (start[6] > 1 && fread(start + 10, 1, 2, r->file) != 2))
        return damaged(r, "%s", "it does not start as an npy file does");
    size_t length = start[8] | (size_t)start[9] << 8;
    if (start[10] || start[11] || length > MAX_HEADER ||
        fread(header, 1, length, r->file) != length)
        return damaged(r, "%s", "its npy header is too long, or cut short");
    return parse_header(r, header, a);
}

static double half_value(uint64_t bits) {
    int exponent = bits >> 10 & 31;
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? NAN
                  : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                 : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double cell_value(const array *a, const unsigned char *bytes) {
    union {
        uint64_t bits;
        double value;
    } wide = {0};
    union {
        uint32_t bits;
        float value;
    } single;
    for (size_t i = 0; i < a->size; i++)
        wide.bits = wide.bits << 8 | bytes[a->is_big_endian ? i : a->size - 1 - i];
    uint64_t sign = (uint64_t)1 << (8 * a->size - 1);
    single.bits = (uint32_t)wide.bits;
    if (a->kind == 'b') return wide.bits ? UINT8_MAX : 0;
    if (a->kind == 'u') return (double)wide.bits;
    if (a->kind == 'i') return (double)(int64_t)((wide.bits ^ sign) - sign);
    return a->size == 8 ? wide.value : a->size == 4 ? single.value : half_value(wide.bits);
}

/* Lines from `first` on are in r->line: one of them, or all if the file goes by column. */
static plx_status put_lines(const reader *r, const array *a, size_t first, size_t count) {
    size_t width = a->shape[1], n_channels = a->shape[2];
    double samples[4] = {0};
    for (size_t y = 0; y < count; y++)
        for (size_t x = 0; x < width; x++) {
            for (size_t c = 0; c < n_channels; c++) {
                size_t at = a->is_by_column ? (c * width + x) * count + y : x * n_channels + c;
                if (!isfinite((float)(samples[c] = cell_value(a, r->line + at * a->size))))
                    return fail(r->err, PLX_ERR_DATA, "%.200s: the pixel (%zu, %zu) is not finite",
                                r->path, x, first + y);
            }
            put_pixel(r, x, first + y, samples);
        }
    return PLX_OK;
}

plx_status read_npy(reader *r) {
    array a = {.shape = {0, 0, 1}, .size = 1};
    plx_status status = read_header(r, &a);
    if (status != PLX_OK) return status;
    size_t height = a.shape[0], width = a.shape[1], pixel_size = a.shape[2] * a.size;
    size_t at_once = a.is_by_column ? height : 1;
    r->n_channels = a.shape[2];
    if (a.kind == 'b' || (a.kind == 'u' && a.size <= 2))
        r->white = a.kind == 'u' && a.size == 2 ? UINT16_MAX : UINT8_MAX;
    status = begin_image(r, width, height, 1 / (double)pixel_size);
    if (status == PLX_OK && a.is_by_column) {
        free(r->line);
        if (!(r->line = calloc(width * height, pixel_size)))
            return fail(r->err, PLX_ERR_MEMORY, "out of memory");
    }
    for (size_t y = 0; status == PLX_OK && y < height; y += at_once)
        status = fread(r->line, width * pixel_size, at_once, r->file) == at_once
                     ? put_lines(r, &a, y, at_once)
                     : damaged(r, "%s", "its pixels are cut short");
    return status;
}
