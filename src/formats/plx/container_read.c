#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "core/json.h"
#include "core/memory.h"
#include "formats/plx/container.h"

enum { LENGTH_BYTES = 8, CHECKSUM_BYTES = 4 };

void plx_container_blame(const plx_container *file, const char *format, ...) {
    char cause[320];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    plx_error_set(file->err, PLX_ERR_FORMAT, "%s is damaged: %s", file->path, cause);
}

plx_status plx_container_blame_file(const plx_container *file, plx_status status) {
    if (status != PLX_ERR_ARGUMENT) return status;
    return plx_damaged(file, "%s", file->err ? file->err->message : "");
}

/* The high half of the header's length is 0, which no text has. */
bool plx_container_sniff(const unsigned char *bytes, size_t size) {
    return size > LENGTH_BYTES && memcmp(bytes + 4, "\0\0\0\0{", 5) == 0;
}

static plx_status parse(const plx_container *file, json_t **json, const char *text, size_t length) {
    PLX_TRY(plx_json_parse(json, text, length, file->err));
    return *json ? PLX_OK : plx_damaged(file, "its JSON is not valid");
}

static bool read_offsets(const json_t *entry, size_t *begin, size_t *end) {
    json_int_t from, to;
    if (json_unpack(json_object_get(entry, "data_offsets"), "[II!]", &from, &to) != 0 || from < 0 ||
        to < from)
        return false;
    *begin = (size_t)from, *end = (size_t)to;
    return true;
}

static plx_status check_sum(const plx_container *file, const unsigned char *bytes, size_t size) {
    size_t begin, end;
    uint32_t stored;
    if (!read_offsets(json_object_get(file->header, "checksum"), &begin, &end) ||
        end - begin != CHECKSUM_BYTES)
        return plx_damaged(file, "it has no checksum");
    if (end != file->size)
        return plx_damaged(file, "it has %zu bytes, but its header promises %zu", size,
                           size - file->size + end);
    memcpy(&stored, file->tensors + begin, sizeof stored);
    if (stored != crc32_z(0, bytes, size - CHECKSUM_BYTES))
        return plx_damaged(file, "its checksum does not match");
    return PLX_OK;
}

plx_status plx_container_open(plx_container *file, const char *path, const unsigned char *bytes,
                              size_t size, plx_error *err) {
    *file = (plx_container){.path = path, .err = err};
    uint64_t length = UINT64_MAX;
    if (size >= LENGTH_BYTES) memcpy(&length, bytes, sizeof length);
    if (length > PLX_MAX_HEADER || length > size - LENGTH_BYTES)
        return plx_damaged(file, "it ends within its header");
    PLX_TRY(parse(file, &file->header, (const char *)bytes + LENGTH_BYTES, length));
    file->tensors = bytes + LENGTH_BYTES + length;
    file->unclaimed = file->size = size - LENGTH_BYTES - length;

    const char *format, *version;
    if (json_unpack(file->header, "{s{ss ss}}", "__metadata__", "format", &format, "version",
                    &version) != 0 ||
        strcmp(format, "plexa") != 0)
        return plx_fail(err, PLX_ERR_FORMAT, "%s is a safetensors file, but not a Plexa model",
                        path);
    PLX_TRY(check_sum(file, bytes, size));
    file->unclaimed -= CHECKSUM_BYTES;
    if (*version < '1' || *version > '0' + PLX_FILE_VERSION || version[1])
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "%s has format version %.20s, and Plexa " PLX_VERSION
                        " reads up to %d; it needs a later release",
                        path, version, PLX_FILE_VERSION);
    plx_tensor model;
    PLX_TRY(
        plx_tensor_find(file, &model, (plx_shape){PLX_DTYPE_U8, PLX_ANY_ROWS, 0}, true, "model"));
    return parse(file, &file->description, (const char *)model.bytes, model.rows);
}

void plx_container_close(plx_container *file) {
    json_decref(file->header);
    json_decref(file->description);
}

static bool read_shape(json_t *entry, plx_shape want, size_t *rows) {
    json_int_t height = -1, width = 0;
    const char *type;
    json_t *sizes;
    if (json_unpack(entry, "{ss so}", "dtype", &type, "shape", &sizes) != 0 ||
        json_unpack(sizes, want.columns ? "[II!]" : "[I!]", &height, &width) != 0)
        return false;
    *rows = (size_t)height;
    return strcmp(type, plx_dtype_name(want.type)) == 0 && height >= 0 &&
           (size_t)width == want.columns && (want.rows == PLX_ANY_ROWS || *rows == want.rows);
}

plx_status plx_tensor_find(plx_container *file, plx_tensor *tensor, plx_shape shape, bool required,
                           const char *name, ...) {
    char key[PLX_TENSOR_NAME];
    va_list arguments;
    va_start(arguments, name);
    int used = snprintf(key, sizeof key, "%s", file->prefix ? file->prefix : "");
    vsnprintf(key + used, sizeof key - (size_t)used, name, arguments);
    va_end(arguments);
    *tensor = (plx_tensor){0};
    json_t *entry = json_object_get(file->header, key);
    if (!entry) return required ? plx_damaged(file, "the tensor %s is missing", key) : PLX_OK;
    size_t rows, begin, end, row_size = plx_max(shape.columns, 1) * plx_dtype_size(shape.type);
    if (!read_shape(entry, shape, &rows))
        return plx_damaged(file, "the tensor %s has the wrong type or shape", key);
    if (!read_offsets(entry, &begin, &end) || end > file->size || end - begin > file->unclaimed ||
        (end - begin) % row_size != 0 || (end - begin) / row_size != rows)
        return plx_damaged(file, "the tensor %s does not fit its place", key);
    file->unclaimed -= end - begin;
    *tensor = (plx_tensor){file->tensors + begin, rows};
    return PLX_OK;
}
