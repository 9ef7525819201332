/* A table from Arrow's streams and arrays, whose cells are copied into rows. */
#include "data/arrow.h"

#include <math.h>

#include "core/error.h"

enum { ROWS_AT_ONCE = 512 }; /* so that the rows stay in cache while each column fills its part */

/* A source that has been read to its end. */
typedef struct chunks {
    const plx_arrow_source *source;
    const struct ArrowSchema *schema;
    const struct ArrowArray *arrays;
    size_t count, n_rows;
    bool is_batch;
    struct ArrowSchema own_schema;
    struct ArrowArray *own_arrays;
    size_t capacity;
} chunks;

/* What an entry of a dictionary is as a cell. Entries that no row has are never read. */
typedef struct entry {
    double cell;
    bool is_known;
} entry;

typedef struct cursor {
    const chunks *from;
    size_t child;
    const struct ArrowSchema *schema;
    plx_arrow_type type, index_type;
    size_t chunk, row; /* the next cell */
    entry *entries;    /* for that chunk */
} cursor;

static plx_status fail_stream(struct ArrowArrayStream *stream, const char *title, plx_error *err) {
    const char *cause = stream->get_last_error(stream);
    return plx_fail(err, PLX_ERR_IO, "%s: the Arrow stream failed: %.300s", title,
                    cause ? cause : "it gives no cause");
}

static plx_status drain(chunks *c, struct ArrowArrayStream *stream, const char *title,
                        plx_error *err) {
    if (stream->get_schema(stream, &c->own_schema)) return fail_stream(stream, title, err);
    c->schema = &c->own_schema;
    for (;; c->count++) {
        if (!plx_reserve(&c->own_arrays, &c->capacity, c->count + 1)) return plx_fail_memory(err);
        c->arrays = c->own_arrays;
        if (stream->get_next(stream, &c->own_arrays[c->count]))
            return fail_stream(stream, title, err);
        if (!c->own_arrays[c->count].release) return PLX_OK;
    }
}

static plx_status gather(chunks *c, const plx_arrow_source *source, const char *title,
                         plx_error *err) {
    c->source = source;
    if (source->stream ? !source->stream->release : !source->schema || !source->array)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an Arrow source needs an open stream, or a schema and an array");
    if (source->stream) {
        PLX_TRY(drain(c, source->stream, title, err));
    } else {
        c->schema = source->schema;
        c->arrays = source->array;
        c->count = 1;
    }
    c->is_batch = strcmp(c->schema->format, "+s") == 0;
    for (size_t i = 0; i < c->count; i++) c->n_rows += (size_t)c->arrays[i].length;
    return PLX_OK;
}

static void release(chunks *c) {
    for (size_t i = 0; c->own_arrays && i < c->count; i++)
        c->own_arrays[i].release(&c->own_arrays[i]);
    if (c->own_schema.release) c->own_schema.release(&c->own_schema);
    free(c->own_arrays);
}

static size_t width_of(const chunks *c) { return c->is_batch ? (size_t)c->schema->n_children : 1; }

static const struct ArrowArray *array_of(const cursor *at, size_t chunk) {
    const struct ArrowArray *array = &at->from->arrays[chunk];
    return at->from->is_batch ? array->children[at->child] : array;
}

static plx_status find_type(cursor *at, plx_data *data, size_t column, plx_error *err) {
    const struct ArrowSchema *schema = at->schema, *values = schema->dictionary;
    const char *format = values ? values->format : schema->format;
    if (!plx_arrow_parse_format(format, &at->type) ||
        (values &&
         (values->dictionary || !plx_arrow_parse_format(schema->format, &at->index_type) ||
          at->index_type.kind != PLX_ARROW_NUMBER)))
        return plx_fail(err, PLX_ERR_DATA,
                        "%s: column \"%.*s\" has the Arrow format \"%.20s\"%s; cells must be "
                        "numbers, text, dates or booleans",
                        data->parts->path, PLX_QUOTED(data->columns[column].info.name), format,
                        *format == '+' ? ", which is nested" : "");
    data->columns[column].is_declared = values && !at->from->source->is_plain;
    for (size_t i = 0; i < at->from->count; i++) {
        const struct ArrowArray *array = array_of(at, i);
        if (plx_arrow_has_long_codes(&at->type, values ? array->dictionary : array))
            at->type.kind = PLX_ARROW_LONG_CODE;
    }
    return PLX_OK;
}

static plx_arrow_fault look_up(cursor *at, const struct ArrowArray *dictionary, size_t count,
                               plx_dictionary **words, double *cells) {
    if (!at->entries && !(at->entries = plx_calloc((size_t)dictionary->length, sizeof(entry))))
        return PLX_ARROW_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (isnan(cells[i])) continue;
        if (cells[i] < 0 || cells[i] >= (double)dictionary->length) return PLX_ARROW_BAD_INDEX;
        entry *found = &at->entries[(size_t)cells[i]];
        if (!found->is_known) {
            plx_arrow_fault fault =
                plx_arrow_read(&at->type, dictionary, (size_t)cells[i], 1, words, &found->cell);
            if (fault) return fault;
        }
        found->is_known = true;
        cells[i] = found->cell;
    }
    return PLX_ARROW_FINE;
}

static plx_arrow_fault read_next(cursor *at, size_t count, plx_dictionary **words, double *cells) {
    while (count) {
        const struct ArrowArray *outer = &at->from->arrays[at->chunk];
        const struct ArrowArray *array = array_of(at, at->chunk);
        size_t n = plx_min(count, (size_t)outer->length - at->row);
        if (!n) {
            free(at->entries);
            at->entries = NULL;
            at->row = 0;
            at->chunk++;
            continue;
        }
        bool is_coded = at->schema->dictionary;
        size_t first = at->row + (array == outer ? 0 : (size_t)outer->offset);
        plx_arrow_fault fault =
            plx_arrow_read(is_coded ? &at->index_type : &at->type, array, first, n, words, cells);
        if (!fault && is_coded) fault = look_up(at, array->dictionary, n, words, cells);
        if (fault) return fault;
        for (size_t i = 0; array != outer && outer->null_count && i < n; i++)
            if (plx_arrow_is_null(outer, at->row + i)) cells[i] = NAN;
        at->row += n;
        cells += n;
        count -= n;
    }
    return PLX_ARROW_FINE;
}

static plx_status copy_cells(plx_data *data, cursor *cursors, plx_error *err) {
    static const char *const faults[] = {
        [PLX_ARROW_NOT_TEXT] = "text that is not UTF-8, or has a NUL",
        [PLX_ARROW_BAD_TIME] = "a date outside the years 0 to 9999",
        [PLX_ARROW_BAD_INDEX] = "an index outside its dictionary"};
    size_t width = data->n_columns;
    double *cells = plx_calloc(data->n_rows, width * sizeof *cells), part[ROWS_AT_ONCE];
    if (!cells) return plx_fail_memory(err);
    plx_table_own_doubles(data, cells);
    for (size_t first = 0; first < data->n_rows; first += ROWS_AT_ONCE) {
        size_t count = plx_min(ROWS_AT_ONCE, data->n_rows - first);
        for (size_t c = 0; c < width; c++) {
            plx_arrow_fault fault = read_next(&cursors[c], count, &data->columns[c].words, part);
            if (fault == PLX_ARROW_NO_MEMORY) return plx_fail_memory(err);
            if (fault)
                return plx_fail(err, PLX_ERR_DATA, "%s: column \"%.*s\" holds %s",
                                data->parts->path, PLX_QUOTED(data->columns[c].info.name),
                                faults[fault]);
            for (size_t i = 0; i < count; i++) cells[(first + i) * width + c] = part[i];
        }
    }
    return PLX_OK;
}

static plx_status fill(plx_data *data, const plx_array_spec *spec, const chunks *sources,
                       cursor *cursors, plx_error *err) {
    const char **own_names = plx_arena_alloc(&data->owned, data->n_columns, sizeof *own_names);
    if (!own_names) return plx_fail_memory(err);
    bool has_names = spec->names;
    size_t c = 0;
    for (const chunks *from = sources; from < sources + spec->n_arrow; from++)
        for (size_t child = 0; child < width_of(from); child++, c++) {
            const struct ArrowSchema *schema =
                from->is_batch ? from->schema->children[child] : from->schema;
            cursors[c] = (cursor){.from = from, .child = child, .schema = schema};
            own_names[c] = schema->name;
            has_names |= schema->name && *schema->name;
        }
    if (has_names)
        PLX_TRY(plx_table_set_names(data, spec->names ? spec->names : own_names, NULL, err));
    PLX_TRY(plx_table_name_columns(data, err));
    for (c = 0; c < data->n_columns; c++) PLX_TRY(find_type(&cursors[c], data, c, err));
    return copy_cells(data, cursors, err);
}

static plx_status begin(plx_data **out, const char *title, const plx_array_spec *spec,
                        chunks *sources, plx_error *err) {
    size_t width = 0;
    for (size_t i = 0; i < spec->n_arrow; i++) {
        PLX_TRY(gather(&sources[i], &spec->arrow[i], title, err));
        width += width_of(&sources[i]);
        if (sources[i].n_rows != sources->n_rows)
            return plx_fail(err, PLX_ERR_DATA, "%s has columns of %zu rows and of %zu", title,
                            sources->n_rows, sources[i].n_rows);
    }
    if (!sources->n_rows || !width)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s is empty: it has %zu rows of %zu columns", title,
                        sources->n_rows, width);
    if (spec->names && spec->n_columns != width)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s has %zu columns, but %zu names", title, width,
                        spec->n_columns);
    return plx_table_begin(out, title, sources->n_rows, width, 0, err);
}

plx_status plx_table_from_arrow(plx_data **out, const char *title, const plx_array_spec *spec,
                                plx_error *err) {
    chunks *sources = plx_calloc(spec->n_arrow, sizeof *sources);
    if (!sources) return plx_fail_memory(err);
    plx_status status = begin(out, title, spec, sources, err);
    cursor *cursors = status == PLX_OK ? plx_calloc((*out)->n_columns, sizeof *cursors) : NULL;
    if (status == PLX_OK)
        status = cursors ? fill(*out, spec, sources, cursors, err) : plx_fail_memory(err);
    for (size_t c = 0; cursors && c < (*out)->n_columns; c++) free(cursors[c].entries);
    for (size_t i = 0; i < spec->n_arrow; i++) release(&sources[i]);
    free(cursors);
    free(sources);
    return status;
}
