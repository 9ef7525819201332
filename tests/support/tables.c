#include "support/tables.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "core/c_locale.h"

char table_heard[8192];

static void hear(void *context, plx_severity severity, const char *message) {
    (void)context;
    size_t used = strlen(table_heard);
    snprintf(table_heard + used, sizeof table_heard - used, "%s: %s\n",
             severity == PLX_WARNING ? "warning" : "note", message);
}

const plx_listener table_listener = {hear, NULL};

void check_holds(const char *text, const char *words, const char *file, int line) {
    if (strstr(text, words)) return;
    print_error("\"%s\" is not in \"%s\"\n", words, text);
    _fail(file, line);
}

table_file table_file_write(const void *bytes, size_t size, bool gzipped) {
    table_file file = {P_tmpdir "/plexa-table-XXXXXX"};
    gzFile stream = gzdopen(mkstemp(file.path), gzipped ? "wb" : "wT");
    assert_non_null(stream);
    assert_int_equal(gzwrite(stream, bytes, (unsigned)size), size);
    assert_int_equal(gzclose(stream), Z_OK);
    return file;
}

plx_status table_open_bytes(plx_data **out, const void *bytes, size_t size,
                            plx_data_options options) {
    table_file file = table_file_write(bytes, size, false);
    options.struct_size = sizeof options, options.listener = table_listener;
    *table_heard = '\0';
    plx_status status = plx_data_open(out, file.path, &options, &err);
    unlink(file.path);
    assert_true((status == PLX_OK) == (*out != NULL));
    return status;
}

plx_status table_open_text(plx_data **out, const char *text, plx_data_options options) {
    return table_open_bytes(out, text, strlen(text), options);
}

plx_data *table_of(const char *text) {
    plx_data *data;
    if (table_open_text(&data, text, (plx_data_options){0}) != PLX_OK)
        fail_msg("%s, in:\n%.600s", err.message, text);
    return data;
}

char *table_npy(const char *descr, const char *order, const char *shape, const void *cells,
                size_t n_bytes, size_t *size) {
    enum { HEADER = 192 };
    char dictionary[HEADER - 11], *bytes = malloc(HEADER + 1 + n_bytes);
    if (!bytes) abort();
    snprintf(dictionary, sizeof dictionary, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }",
             descr, order, shape);
    snprintf(bytes, HEADER + 1, "\x93NUMPY\1%c%c%c%-*s\n", 0, HEADER - 10, 0, HEADER - 11,
             dictionary);
    memcpy(bytes + HEADER, cells, n_bytes);
    *size = HEADER + n_bytes;
    return bytes;
}

char *table_show(const plx_data *data) {
    char *text;
    size_t size, width = plx_data_column_count(data);
    FILE *out = open_memstream(&text, &size);
    plx_c_locale scope = plx_c_locale_enter();
    for (size_t c = 0; c < width; c++)
        fprintf(out, "%s%s", c ? "," : "", plx_data_column(data, c)->name);
    for (size_t i = 0; i < plx_data_row_count(data) * width; i++) {
        const char *word = plx_data_text(data, i / width, i % width);
        double number = plx_data_number(data, i / width, i % width);
        fputc(i % width ? ',' : '|', out);
        if (word)
            fprintf(out, "'%s'", word);
        else if (isnan(number))
            fputc('_', out);
        else
            fprintf(out, "%.15g", number);
    }
    plx_c_locale_leave(scope);
    fclose(out);
    return text;
}

void check_table(plx_data *data, const char *want, const char *file, int line) {
    char *got = table_show(data);
    bool same = strcmp(got, want) == 0;
    if (!same) print_error("got    %.600s\nwanted %.600s\n", got, want);
    free(got);
    plx_data_destroy(data);
    if (!same) _fail(file, line);
}

uint64_t table_draw(uint64_t *seed, uint64_t limit) {
    uint64_t bits = *seed += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    bits ^= bits >> 31;
    return limit ? bits % limit : bits;
}
