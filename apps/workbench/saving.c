/* Downloads. The library writes into our own folder, and the bytes go out as the payload. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "workbench/session.h"

static const struct download {
    const char *name, *format;
    const char *written, *sent; /* the second, if it is another file that comes with the first */
    bool is_data;
} downloads[] = {
    {"plx", "plexa", "model.plx", NULL, false},
    {"start", "plexa", "model.plx", NULL, false},
    {"net", "snns", "model.net", NULL, false},
    {"fann", "fann", "model.fann", NULL, false},
    {"c", "c", "model.c", NULL, false},
    {"h", "c", "model.c", "model.h", false},
    {"dot", "dot", "model.dot", NULL, false},
    {"csv", "csv", "patterns.csv", NULL, true},
    {"pat", "snns", "patterns.pat", NULL, true},
    {"data", "fann", "patterns.data", NULL, true},
    {0},
};

static plx_status send_file(call *c, const char *file) {
    struct stat about;
    FILE *stream = fopen(file, "rb");
    size_t size = stream && fstat(fileno(stream), &about) == 0 ? (size_t)about.st_size : 0;
    void *bytes = size ? add_bytes(c, size) : NULL;
    bool is_read = bytes && fread(bytes, 1, size, stream) == size;
    if (!is_read) explain(&c->err, "cannot read the file back: %s", strerror(errno));
    if (stream) fclose(stream);
    return is_read ? PLX_OK : PLX_ERR_IO;
}

static void hear(void *warnings, plx_severity severity, const char *message) {
    if (severity == PLX_WARNING) json_array_append_new(warnings, json_text(message));
}

plx_status op_save(session *s, call *c) {
    const char *name = text_in(c->request, "as");
    const struct download *row = downloads;
    while (name && row->name && strcmp(row->name, name) != 0) row++;
    if (!name || !row->name) return refuse(&c->err, "there is no such format");
    TRY((row->is_data ? need_data : need_model)(s, &c->err));
    json_t *warnings = json_array();
    put(c->reply, "warnings", warnings);
    if (strcmp(name, "start") == 0 && s->run.has_start)
        return send_file(c, path_in(s, "start.plx").text);

    plx_export_options options = {.struct_size = sizeof options, .listener = {hear, warnings}};
    path file = path_in(s, row->written);
    if (row->is_data && strcmp(name, "csv") != 0) options.target = text_in(s->setup, "target");
    TRY(row->is_data ? plx_data_export(s->table->data, file.text, row->format, &options, &c->err)
                     : plx_model_export(s->model, file.text, row->format, &options, &c->err));
    return send_file(c, row->sent ? path_in(s, row->sent).text : file.text);
}
