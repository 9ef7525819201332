/* LIBSVM's and SVMlight's text: a line for each row, with its label and then index:value for each
 * cell that is not 0. Columns are named by their index, since files count from 0 or from 1. */
#include <stdio.h>

#include "core/error.h"
#include "data/decimal.h"
#include "formats/data_formats.h"

enum { MAX_INDEX = 100000, MAX_CELLS = 1000000000, FREE_CELLS = 1000000, CELLS_PER_BYTE = 200 };
enum { LINES_TO_TELL = 100, NAME_SIZE = 16 };

typedef struct scanner {
    const char *at, *line_end, *end;
    size_t line;
} scanner;

static scanner scanner_of(const plx_input *input) {
    const char *start = input->bytes + plx_input_bom_size(input);
    return (scanner){start, start, input->bytes + input->size, 1};
}

/* Whether the line has more before its end or its comment. */
static bool has_token(scanner *s) {
    while (s->at < s->line_end && plx_is_space(*s->at)) s->at++;
    return s->at < s->line_end && *s->at != '#';
}

static bool next_row(scanner *s) {
    while (s->line_end < s->end) {
        s->line += *s->line_end == '\n';
        s->at = s->line_end + (*s->line_end == '\n');
        s->line_end = memchr(s->at, '\n', (size_t)(s->end - s->at));
        if (!s->line_end) s->line_end = s->end;
        if (has_token(s)) return true;
    }
    return false;
}

static bool take_number(scanner *s, const char *from, double *value) {
    const char *after = plx_decimal_scan(from, s->line_end, '.', value);
    if (!after || (after < s->line_end && !plx_is_space(*after) && *after != '#')) return false;
    s->at = after;
    return true;
}

/* SVMlight's query id may follow the label. It is no input. */
static bool take_label(scanner *s, double *label) {
    if (!take_number(s, s->at, label)) return false;
    bool has_query = has_token(s) && s->line_end - s->at > 4 && memcmp(s->at, "qid:", 4) == 0;
    return !has_query || take_number(s, s->at + 4, &(double){0});
}

/* Any index past the limit gives one that is just past it. */
static bool take_pair(scanner *s, size_t *index, double *value) {
    const char *at = s->at;
    for (*index = 0; at < s->line_end && plx_is_digit(*at); at++)
        *index = plx_min(*index * 10 + (size_t)(*at - '0'), MAX_INDEX + 1);
    return at > s->at && at < s->line_end && *at == ':' && take_number(s, at + 1, value);
}

/* A pair such as 09:30 or 10:05 is a time of day in a table. */
static bool looks_like_time(const char *pair, const char *end) {
    const char *colon = memchr(pair, ':', (size_t)(end - pair));
    return (pair[0] == '0' && colon > pair + 1) ||
           (end - colon == 3 && colon[1] == '0' && plx_is_digit(colon[2]));
}

/* The first row with a pair tells, so that a fault further down gets this reader's message. */
bool plx_is_libsvm(const plx_input *input) {
    scanner s = scanner_of(input);
    bool has_pairs = false;
    for (size_t n = 0, index; n < LINES_TO_TELL && next_row(&s); n++) {
        double value;
        const char *list = s.at;
        while (list < s.line_end && (plx_is_digit(*list) || *list == ',')) list++;
        if (!take_label(&s, &value)) s.at = list; /* several labels, or no such file */
        if (s.at < s.line_end && !plx_is_space(s.at[0]) && !plx_is_digit(s.at[0]) && *s.at != '#')
            return has_pairs;
        while (has_token(&s)) {
            const char *pair = s.at;
            if (!take_pair(&s, &index, &value)) return has_pairs;
            if (looks_like_time(pair, s.at)) return false;
            has_pairs = true;
        }
    }
    return has_pairs;
}

static plx_status refuse(const scanner *s, const char *path, const char *expected, plx_error *err) {
    size_t length = 0;
    while (s->at + length < s->line_end && !plx_is_space(s->at[length])) length++;
    return plx_fail(err, PLX_ERR_FORMAT, "%s:%zu: found \"%.*s\", expected %s", path, s->line,
                    plx_quoted_length(s->at, length), s->at, expected);
}

typedef struct shape {
    size_t n_rows, first, end; /* the indices lie from `first`, 0 or 1, to before `end` */
} shape;

/* Without cells it only checks the rows, and widens the shape to hold them. */
static plx_status read_rows(const plx_input *input, shape *found, double *cells, size_t *lines,
                            plx_error *err) {
    scanner s = scanner_of(input);
    size_t width = found->end - found->first, row = 0;
    for (; next_row(&s); row++) {
        double value, *own = cells ? cells + row * (width + 1) : NULL;
        if (!take_label(&s, &value)) return refuse(&s, input->path, "one number as the label", err);
        if (own) own[width] = value;
        if (own) lines[row] = s.line;
        for (size_t index, next = 0; has_token(&s); next = index + 1) {
            scanner pair = s;
            if (!take_pair(&s, &index, &value))
                return refuse(&pair, input->path, "INDEX:VALUE, as in LIBSVM's format", err);
            if (index > MAX_INDEX)
                return plx_fail(err, PLX_ERR_LIMIT,
                                "%s:%zu: an index is past the limit of %d; Python's "
                                "plexa.MLPClassifier takes wider rows as a sparse matrix",
                                input->path, s.line, MAX_INDEX);
            if (index < next) return refuse(&pair, input->path, "rising indices", err);
            found->first = plx_min(found->first, index);
            found->end = plx_max(found->end, index + 1);
            if (own) own[index - found->first] = value;
        }
    }
    found->n_rows = row;
    return PLX_OK;
}

/* A file need not mention a model's columns, where it has only zeros. */
static void make_room_for(const plx_pipeline *pipeline, shape *found) {
    for (size_t i = 0; pipeline && i < pipeline->n_features; i++) {
        const char *name = pipeline->features[i].name;
        char *end;
        if (strncmp(name, "feature", 7) != 0 || !plx_is_digit(name[7])) continue;
        size_t index = strtoul(name + 7, &end, 10);
        if (*end || index > MAX_INDEX) continue;
        found->first = plx_min(found->first, index);
        found->end = plx_max(found->end, index + 1);
    }
}

plx_status plx_read_libsvm(plx_data **out, const plx_read_request *request, plx_error *err) {
    const plx_input *input = request->input;
    shape found = {.first = 1, .end = 1};
    PLX_TRY(read_rows(input, &found, NULL, NULL, err));
    /* The table is dense, and must stay in step with the file. */
    size_t max_cells = plx_min(MAX_CELLS, FREE_CELLS + CELLS_PER_BYTE * input->size);
    if (request->pipeline) max_cells = MAX_CELLS;
    make_room_for(request->pipeline, &found);
    size_t width = found.end - found.first;
    if (found.n_rows > max_cells / (width + 1))
        return plx_fail(err, PLX_ERR_LIMIT,
                        "%s: %zu rows of %zu columns, but the limit for this file is %zu cells; "
                        "Python's plexa.MLPClassifier takes more as a sparse matrix",
                        input->path, found.n_rows, width, max_cells);
    PLX_TRY(plx_table_begin(out, input->path, found.n_rows, width + 1, 1, err));
    plx_data *data = *out;
    plx_part *inputs = &data->parts[PLX_MAIN_PART];
    double *cells = plx_calloc(found.n_rows, (width + 1) * sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    plx_table_own_doubles(data, cells);
    inputs->matrix.row_stride = (width + 1) * sizeof *cells;
    data->parts[PLX_TARGET_PART].matrix =
        (plx_matrix){.cells = (const unsigned char *)(cells + width),
                     .n_columns = 1,
                     .type = PLX_F64,
                     .row_stride = inputs->matrix.row_stride};
    inputs->has_names = true;
    inputs->lines = plx_calloc(found.n_rows, sizeof *inputs->lines);
    char *names = plx_arena_alloc(&data->owned, width, NAME_SIZE);
    if (!names || !inputs->lines) return plx_fail_memory(err);
    for (size_t c = 0; c < width; c++, names += NAME_SIZE) {
        snprintf(names, NAME_SIZE, "feature%u", (unsigned)((found.first + c) % (MAX_INDEX + 1)));
        data->columns[c].info.name = names;
    }
    return read_rows(input, &found, cells, inputs->lines, err);
}
