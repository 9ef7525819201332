/* Edge lists, on top of the table reader. */
#include "plexa/edges.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/names.h"
#include "core/options.h"
#include "data/decimal.h"
#include "formats/data_formats.h"

enum { SOURCE, TARGET, WEIGHT };

typedef struct edge_list {
    plx_edges shown;
    plx_edge *edges;
    plx_dictionary nodes;
    const char **sorted_names;
} edge_list;

void plx_edges_destroy(plx_edges *edges) {
    edge_list *list = (edge_list *)edges;
    if (!list) return;
    free(list->edges);
    free(list->sorted_names);
    plx_dictionary_free(&list->nodes);
    free(list);
}

static size_t column_named(const plx_data *data, const char *name, const char *other) {
    for (size_t c = 0; c < data->n_columns; c++)
        if (plx_same_name(data->columns[c].info.name, name) ||
            plx_same_name(data->columns[c].info.name, other))
            return c;
    return PLX_NO_COLUMN;
}

/* Whether the header names the ends. */
static bool find_columns(const plx_data *data, size_t columns[3]) {
    columns[SOURCE] = column_named(data, "source", "from");
    columns[TARGET] = column_named(data, "target", "to");
    columns[WEIGHT] = column_named(data, "weight", "weight");
    bool is_named = columns[SOURCE] != PLX_NO_COLUMN && columns[TARGET] != PLX_NO_COLUMN;
    if (!is_named) columns[SOURCE] = 0, columns[TARGET] = 1;
    if (columns[WEIGHT] == PLX_NO_COLUMN && data->n_columns > 2 && columns[SOURCE] < 2 &&
        columns[TARGET] < 2 && !(is_named && data->columns[2].words))
        columns[WEIGHT] = 2;
    return is_named;
}

/* Among rows of words, the first looks like a header. Without weights it could be either. */
static plx_status check_header(const plx_data *data, const char *path, plx_error *err) {
    size_t columns[3];
    if (!data->parts[PLX_MAIN_PART].has_names || find_columns(data, columns) ||
        columns[WEIGHT] != PLX_NO_COLUMN || !data->columns[0].words || !data->columns[1].words)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_FORMAT,
                    "%s: the first row, \"%.40s\" and \"%.40s\", may be a header or an edge; start "
                    "the file with the line source,target, or settle it with --header",
                    path, data->columns[0].info.name, data->columns[1].info.name);
}

static plx_status read_end(edge_list *list, const plx_data *data, size_t row, size_t column,
                           uint32_t *node, plx_error *err) {
    double cell = plx_table_cell(data, row, column);
    const char *text = plx_data_text(data, row, column);
    plx_decimal number;
    if (isnan(cell))
        return plx_fail(err, PLX_ERR_DATA, "%s: an edge needs both its ends",
                        plx_table_place(data, row, column).text);
    if (!text) number = plx_decimal_format(cell), text = number.text;
    *node = plx_dictionary_add(&list->nodes, text, strlen(text));
    return *node == PLX_NO_WORD ? plx_fail_memory(err) : PLX_OK;
}

typedef struct numbered {
    double value;
    uint32_t node;
} numbered;

static int by_value(const void *a, const void *b) {
    const numbered *x = a, *y = b;
    return x->value != y->value ? (x->value > y->value ? 1 : -1) : x->node > y->node ? 1 : -1;
}

static plx_status sort_nodes(edge_list *list, plx_error *err) {
    size_t n = list->nodes.count;
    numbered *order = plx_calloc(n, sizeof *order);
    uint32_t *places = plx_calloc(n, sizeof *places);
    list->shown.names = list->sorted_names = plx_calloc(n, sizeof *list->sorted_names);
    bool ok = order && places && list->sorted_names, are_numbers = true;
    for (uint32_t i = 0; ok && i < n; i++) {
        order[i].node = i;
        are_numbers = are_numbers && plx_decimal_parse_word(list->nodes.words[i], &order[i].value);
    }
    if (ok && are_numbers) qsort(order, n, sizeof *order, by_value);
    for (uint32_t i = 0; ok && i < n; i++)
        places[order[i].node] = i, list->sorted_names[i] = list->nodes.words[order[i].node];
    for (plx_edge *e = list->edges; ok && e < list->edges + list->shown.n_edges; e++)
        e->source = places[e->source], e->target = places[e->target];
    list->shown.struct_size = sizeof list->shown, list->shown.n_nodes = n;
    free(order);
    free(places);
    return ok ? PLX_OK : plx_fail_memory(err);
}

static plx_status read_edges(edge_list *list, const plx_data *data, const char *path,
                             plx_header header, plx_error *err) {
    size_t columns[3];
    if (data->n_columns < 2)
        return plx_fail(err, PLX_ERR_DATA, "%s: an edge list needs two columns or three", path);
    if (header == PLX_HEADER_DETECT) PLX_TRY(check_header(data, path, err));
    if (!find_columns(data, columns) && data->n_columns > 3)
        return plx_fail(err, PLX_ERR_DATA,
                        "%s has %zu columns; name those of the edges source, target and weight",
                        path, data->n_columns);
    if (columns[WEIGHT] != PLX_NO_COLUMN && data->columns[columns[WEIGHT]].words)
        return plx_table_refuse_word(data, columns[WEIGHT], " as the weight", err);
    if (!(list->edges = plx_calloc(data->n_rows, sizeof *list->edges))) return plx_fail_memory(err);
    list->shown.edges = list->edges, list->shown.n_edges = data->n_rows;
    for (size_t row = 0; row < data->n_rows; row++) {
        plx_edge *edge = &list->edges[row];
        PLX_TRY(read_end(list, data, row, columns[SOURCE], &edge->source, err));
        PLX_TRY(read_end(list, data, row, columns[TARGET], &edge->target, err));
        double weight =
            columns[WEIGHT] == PLX_NO_COLUMN ? 1 : plx_table_cell(data, row, columns[WEIGHT]);
        edge->weight = isnan(weight) ? 1 : weight;
        if (!isfinite((float)edge->weight))
            return plx_fail(err, PLX_ERR_DATA, "%s: the weight %g is too large",
                            plx_table_place(data, row, columns[WEIGHT]).text, weight);
    }
    return sort_nodes(list, err);
}

/* Reads the numbers on one line, and leaves *text at its end. Anything else gives a count of 0. */
static size_t scan_line(const char **text, const char *end, double *last) {
    for (size_t count = 0;; count++) {
        while (*text < end && **text != '\n' && plx_is_space(**text)) ++*text;
        if (*text == end || **text == '\n') return count;
        const char *after = plx_decimal_scan(*text, end, '.', last);
        if (!after) return 0;
        *text = after;
    }
}

/* The Gset and Biq Mac collections start with a line of two counts: nodes and edges. This leaves
 * *out NULL for any other file. */
static plx_status read_counted(plx_data **out, plx_input *input, const plx_data_options *options,
                               plx_error *err) {
    const char *start = input->bytes, *end = start + input->size, *rows = start;
    double n_edges, weight;
    if (scan_line(&rows, end, &n_edges) != 2 || rows == end ||
        scan_line(&(const char *){rows + 1}, end, &weight) != 3)
        return PLX_OK;
    input->bytes = rows, input->size = (size_t)(end - rows);
    plx_status status =
        plx_read_csv(out, &(plx_read_request){.input = input, .options = options}, err);
    input->bytes = start, input->size = (size_t)(end - start);
    PLX_TRY(status);
    if ((double)(*out)->n_rows == n_edges) return plx_table_finish(*out, NULL, NULL, err);
    return plx_fail(err, PLX_ERR_FORMAT, "%s:1: it promises %g edges, but %zu follow", input->path,
                    n_edges, (*out)->n_rows);
}

static plx_status open_table(plx_data **out, const char *path, plx_data_options *options,
                             plx_error *err) {
    struct stat file;
    options->struct_size = sizeof *options;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        plx_input *input;
        PLX_TRY(plx_input_open(&input, path, err));
        plx_status status = read_counted(out, input, options, err);
        plx_input_close(input);
        if (status != PLX_OK || *out) return status;
    }
    return plx_data_open(out, path, options, err);
}

plx_status plx_edges_open(plx_edges **out, const char *path, const plx_data_options *given,
                          plx_error *err) {
    plx_data_options options;
    plx_data *data = NULL;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    edge_list *list = plx_calloc(1, sizeof *list);
    plx_status status = list ? open_table(&data, path, &options, err) : plx_fail_memory(err);
    if (status == PLX_OK) status = read_edges(list, data, path, options.header, err);
    plx_data_destroy(data);
    if (status == PLX_OK)
        *out = &list->shown;
    else
        plx_edges_destroy((plx_edges *)list);
    return status;
}
