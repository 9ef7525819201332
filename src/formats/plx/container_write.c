#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/json.h"
#include "core/memory.h"
#include "formats/output.h"
#include "formats/plx/container.h"
#include "plexa/cluster.h"

struct plx_tensor_writer {
    size_t element_size; /* of the tensors that this pass takes */
    json_t *header;      /* while it is being made */
    const char *prefix;
    size_t offset;
    bool failed;
    FILE *stream;
    uLong checksum;
    size_t n_buffered;
    unsigned char buffer[8192];
};

void plx_tensor_prefix(plx_tensor_writer *writer, const char *prefix) { writer->prefix = prefix; }

bool plx_tensor_begin(plx_tensor_writer *writer, plx_shape shape, const char *name, ...) {
    if (plx_dtype_size(shape.type) != writer->element_size) return false;
    if (!writer->header) return true;
    char key[PLX_TENSOR_NAME];
    va_list arguments;
    va_start(arguments, name);
    int used = snprintf(key, sizeof key, "%s", writer->prefix ? writer->prefix : "");
    vsnprintf(key + used, sizeof key - (size_t)used, name, arguments);
    va_end(arguments);
    json_int_t begin = (json_int_t)writer->offset, rows = (json_int_t)shape.rows;
    writer->offset += shape.rows * plx_max(shape.columns, 1) * writer->element_size;
    json_t *sizes =
        shape.columns ? json_pack("[II]", rows, (json_int_t)shape.columns) : json_pack("[I]", rows);
    json_t *entry = json_pack("{ss so s[II]}", "dtype", plx_dtype_name(shape.type), "shape", sizes,
                              "data_offsets", begin, (json_int_t)writer->offset);
    writer->failed |= json_object_set_new(writer->header, key, entry) != 0;
    return false;
}

static void write_through(plx_tensor_writer *writer, const void *bytes, size_t size) {
    if (!writer->stream) return;
    writer->checksum = crc32_z(writer->checksum, bytes, size);
    fwrite(bytes, 1, size, writer->stream);
}

static void flush(plx_tensor_writer *writer) {
    write_through(writer, writer->buffer, writer->n_buffered);
    writer->n_buffered = 0;
}

void plx_tensor_put(plx_tensor_writer *writer, const void *bytes, size_t size) {
    if (size > sizeof writer->buffer - writer->n_buffered) flush(writer);
    if (size > sizeof writer->buffer) {
        write_through(writer, bytes, size);
    } else if (size) {
        memcpy(writer->buffer + writer->n_buffered, bytes, size);
        writer->n_buffered += size;
    }
}

typedef struct contents {
    char *description;
    plx_tensors_fn tensors;
    const void *context;
    const plx_cluster *cluster;
} contents;

/* Wide elements come first, so that every tensor is aligned. The description is a tensor: as a
 * string in the header it would be parsed twice, which shows in the time to predict one row. */
static void list_tensors(plx_tensor_writer *writer, const contents *file) {
    size_t length = strlen(file->description);
    writer->element_size = 4;
    file->tensors(writer, file->context);
    writer->element_size = 1;
    file->tensors(writer, file->context);
    if (plx_tensor_begin(writer, (plx_shape){PLX_DTYPE_U8, length, 0}, "model"))
        plx_tensor_put(writer, file->description, length);
}

static char *make_header(const contents *file) {
    char *text = NULL, version[16];
    snprintf(version, sizeof version, "%d", PLX_FILE_VERSION);
    plx_tensor_writer writer = {
        .header = json_pack("{s{ss ss}}", "__metadata__", "format", "plexa", "version", version)};
    if (!writer.header) return NULL;
    list_tensors(&writer, file);
    plx_tensor_begin(&writer, (plx_shape){PLX_DTYPE_U8, 4, 0}, "checksum");
    if (!writer.failed) text = plx_json_text(writer.header);
    json_decref(writer.header);
    return text;
}

static plx_status write_file(const char *path, const char *header, const contents *file,
                             plx_error *err) {
    size_t length = strlen(header);
    uint64_t padded = plx_round_up(length, 8);
    if (padded > PLX_MAX_HEADER)
        return plx_fail(err, PLX_ERR_LIMIT,
                        "cannot write %s: listing its bundles takes more than %d bytes", path,
                        PLX_MAX_HEADER);
    plx_output_file out = {0};
    bool writes = plx_cluster_rank(file->cluster) == 0;
    PLX_TRY(
        plx_cluster_agree(file->cluster, writes ? plx_output_open(&out, path, err) : PLX_OK, err));
    plx_tensor_writer writer = {.stream = out.stream};
    plx_tensor_put(&writer, &padded, sizeof padded);
    plx_tensor_put(&writer, header, length);
    plx_tensor_put(&writer, "       ", padded - length);
    list_tensors(&writer, file);
    flush(&writer);
    uint32_t checksum = (uint32_t)writer.checksum;
    if (writes) fwrite(&checksum, sizeof checksum, 1, out.stream);
    return plx_cluster_agree(file->cluster, writes ? plx_output_finish(&out, PLX_OK, err) : PLX_OK,
                             err);
}

plx_status plx_container_write(const char *path, const plx_cluster *cluster,
                               const json_t *description, plx_tensors_fn tensors,
                               const void *context, plx_error *err) {
    contents file = {plx_json_text(description), tensors, context, cluster};
    char *header = file.description ? make_header(&file) : NULL;
    plx_status status = header ? write_file(path, header, &file, err) : plx_fail_memory(err);
    free(header);
    free(file.description);
    return status;
}
