/* Telling a text table's separator and decimal mark. */
#include "core/error.h"
#include "formats/csv_layout.h"

enum { ENOUGH_VOTES = 1000 };

/* How the sample looks under one separator. */
typedef struct trial {
    char separator;
    size_t width;     /* the commonest count of cells, of 2 or more; 1 if it parts nothing */
    double agreement; /* the share of the records that have that width */
    size_t n_number_bytes;
    bool has_rival; /* a cell holds the rival separator, other than in quotes or as a decimal comma
                     */
    bool ends_in_rival;
} trial;

static bool holds(plx_cell cell, char c) { return memchr(cell.text, c, cell.length) != NULL; }

static bool is_comma_number(plx_cell cell) {
    double value;
    return cell.length && cell.text[0] != ',' && cell.text[cell.length - 1] != ',' &&
           plx_decimal_parse(cell.text, cell.length, ',', &value);
}

static void look_at_cells(const plx_csv *csv, char rival, trial *t) {
    for (const plx_cell *cell = csv->cells; cell < csv->cells + csv->n_cells; cell++) {
        double value;
        if (plx_cell_is_number(*cell, &value)) t->n_number_bytes += cell->length;
        if (!holds(*cell, rival) || (rival == ',' && is_comma_number(*cell))) continue;
        t->has_rival |= !csv->has_quotes;
        t->ends_in_rival |= cell->text[cell->length - 1] == rival;
    }
}

static trial try_separator(plx_csv *csv, plx_csv_mark first, char separator, char rival) {
    trial t = {.separator = separator, .width = 1};
    size_t widths[PLX_CSV_SAMPLE], count = 0, n_split = 0, n_below_titles = 0, most = 0;
    csv->separator = separator, csv->next = first;
    while (plx_csv_next_sampled(csv, first, count)) {
        widths[count] = csv->fault ? 0 : csv->n_cells;
        n_split += widths[count++] > 1;
        n_below_titles += n_split > 0;
    }
    if (2 * n_split < n_below_titles || (n_split < 2 && count > 2)) return t;
    for (size_t i = 0; i < count; i++) {
        size_t n_alike = 0;
        for (size_t j = 0; j < count; j++) n_alike += widths[j] == widths[i];
        if (widths[i] > 1 && (n_alike > most || (n_alike == most && widths[i] > t.width)))
            most = n_alike, t.width = widths[i];
    }
    t.agreement = (double)most / (double)plx_max(count, 1);
    /* The later half is clear of any titles. */
    csv->next = first;
    for (size_t i = 0; t.width > 1 && plx_csv_next_sampled(csv, first, i); i++)
        if (i >= count / 2) look_at_cells(csv, rival, &t);
    return t;
}

/* Blanks also occur inside cells, so they need better evidence than the other separators. */
static bool blanks_are_better(trial blanks, trial best, bool expects_one_column) {
    if (best.width == 1)
        return !expects_one_column &&
               (blanks.n_number_bytes || (blanks.width > 2 && blanks.agreement == 1));
    if (!blanks.n_number_bytes || blanks.ends_in_rival) return false;
    if (blanks.has_rival) return blanks.agreement > best.agreement + 0.1;
    return best.separator == ',' ? blanks.agreement >= 0.9 * best.agreement
                                 : blanks.agreement > best.agreement;
}

/* "price" above lines such as 1,5 is one column, or else a title above two. */
static bool may_be_one_column(plx_csv *csv, plx_csv_mark first, bool *has_name) {
    csv->separator = '\t', csv->next = first;
    for (size_t i = 0; plx_csv_next_sampled(csv, first, i); i++) {
        if (!plx_csv_fits(csv, 1)) return false;
        plx_cell cell = csv->cells[0];
        if (is_comma_number(cell) || plx_cell_is_missing(cell)) continue;
        if (i > 0 || holds(cell, ',')) return false;
        *has_name = true;
    }
    return true;
}

static trial best_separator(plx_csv *csv, plx_csv_mark first, bool expects_one_column) {
    trial best = {.separator = ',', .width = 1};
    for (const char *separator = "\t;|,"; *separator; separator++) {
        trial t = try_separator(csv, first, *separator, 0);
        if (t.agreement > best.agreement ||
            (t.agreement == best.agreement && t.n_number_bytes > best.n_number_bytes))
            best = t;
    }
    trial blanks = try_separator(csv, first, PLX_BLANKS, best.separator);
    return blanks.width > 1 && blanks_are_better(blanks, best, expects_one_column) ? blanks : best;
}

/* The first line is nothing but the name of the model's only input. */
static bool names_only_input(plx_csv *csv, plx_csv_mark first, const plx_read_request *request) {
    const plx_pipeline *pipeline = request->pipeline;
    char name[256] = "";
    csv->separator = '\t', csv->next = first;
    if (!pipeline || !pipeline->has_names || pipeline->n_features != 1 || request->n_rows_wanted ||
        !plx_csv_next(csv) || csv->n_cells != 1 || csv->cells->length >= sizeof name)
        return false;
    return plx_same_words(memcpy(name, csv->cells->text, csv->cells->length),
                          pipeline->features->name);
}

plx_status plx_csv_find_separator(plx_csv *csv, const plx_read_request *request,
                                  plx_csv_layout *layout, plx_error *err) {
    const plx_data_options *options = request->options;
    layout->width = 1;
    if (!options->separator && names_only_input(csv, layout->body, request)) return PLX_OK;
    /* Labels such as "class 1" are not two columns. */
    csv->separator = PLX_BLANKS, csv->next = layout->body;
    bool starts_with_words = request->n_rows_wanted > 0;
    for (size_t i = 0; starts_with_words && plx_csv_next_sampled(csv, layout->body, i); i++) {
        double value;
        starts_with_words = !csv->n_cells || !plx_cell_is_number(csv->cells[0], &value);
    }
    trial best = options->separator ? try_separator(csv, layout->body, options->separator, 0)
                                    : best_separator(csv, layout->body, starts_with_words);
    bool has_name = false;
    if (!options->separator && best.separator == ',' && best.width <= 2 &&
        options->decimal != '.' && may_be_one_column(csv, layout->body, &has_name)) {
        if (options->decimal == ',' || best.width == 1)
            best = (trial){.separator = '\t', .width = 1};
        else if (has_name)
            return plx_fail(err, PLX_ERR_FORMAT,
                            "%s is one column with decimal commas, or two columns under a title; "
                            "say --decimal , or --separator ,",
                            csv->path);
    }
    csv->separator = best.separator;
    layout->width = best.width;
    return PLX_OK;
}

typedef struct votes {
    plx_point_votes n;
    size_t open_line, open_column; /* of a cell that is a number under both marks */
    char open_cell[24];
} votes;

static votes count_votes(plx_csv *csv, const plx_csv_layout *layout, size_t max_rows) {
    votes v = {0};
    csv->next = layout->body;
    for (size_t row = 0; row < max_rows && v.n.sure[0] + v.n.sure[1] < ENOUGH_VOTES &&
                         plx_csv_next_row(csv, layout->width) && !csv->fault;
         row++)
        for (size_t c = 0; c < csv->n_cells; c++) {
            plx_cell cell = csv->cells[c];
            if (!plx_point_vote(&v.n, cell.text, cell.length) ||
                (v.open_line && !(holds(cell, ',') && v.n.open[1] == 1)))
                continue;
            v.open_line = csv->start.line;
            v.open_column = c + 1;
            snprintf(v.open_cell, sizeof v.open_cell, "%.*s", (int)cell.length, cell.text);
        }
    return v;
}

/* The model's mark holds unless the cells speak for the other. If its table had no thousands, the
 * separator speaks too: 1.234 is a fraction among commas, and 1,234 among semicolons. */
static bool follows_model(const plx_notation *known, const plx_point_votes *n, char separator) {
    if (!known || !known->point) return false;
    bool own = known->point == ',';
    if (n->sure[0] || n->sure[1]) return n->sure[own] >= n->sure[!own];
    return known->has_thousands || !n->open[!own] || separator != (own ? ',' : ';');
}

static char point_of(const plx_point_votes *n, char separator) {
    /* One odd cell must not turn a table of 1.234 into thousands, nor one of 1,234. */
    size_t for_point = n->sure[0] + (separator == ';' ? n->open[0] / 10 : n->open[0]);
    size_t for_comma = n->sure[1] + (separator == ',' ? 0 : n->open[1] / 10);
    /* Several cells such as 31,03 are no typos, if none is like 31.03. */
    bool is_clear = !n->sure[0] && n->sure[1] >= 3 && 10 * n->sure[1] >= n->open[0];
    return for_comma > for_point || is_clear || (separator == ';' && !n->sure[0] && n->open[1])
               ? ','
               : '.';
}

plx_status plx_csv_find_point(plx_csv *csv, const plx_read_request *request, plx_csv_layout *layout,
                              plx_error *err) {
    const plx_data_options *options = request->options;
    const plx_notation *known = request->pipeline ? &request->pipeline->notation : NULL;
    plx_cell body = {layout->body.at, (size_t)(csv->end - layout->body.at)};
    bool has_semicolons = csv->separator == ';';
    bool is_in_doubt = !options->decimal &&
                       (holds(body, csv->separator == ',' ? '"' : ',') ||
                        ((has_semicolons || (known && known->point == ',')) && holds(body, '.')));
    votes v = count_votes(csv, layout, is_in_doubt ? SIZE_MAX : PLX_CSV_SAMPLE);
    bool is_told = options->decimal || follows_model(known, &v.n, csv->separator);
    layout->point = point_of(&v.n, csv->separator);
    if (known && is_told) layout->point = known->point;
    if (options->decimal) layout->point = options->decimal;
    bool is_sure = v.n.sure[layout->point == ','];
    layout->has_thousands = v.n.groups[layout->point == ','];
    layout->is_point_guessed = !is_told && !is_sure && v.open_line;
    layout->is_point_known = options->decimal || is_sure || layout->is_point_guessed;
    if (!layout->is_point_guessed) return PLX_OK;
    if (v.n.open[1] && (!has_semicolons || v.n.open[0]))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s:%zu: column %zu: the comma in \"%s\" may mark decimals or thousands; "
                        "say --decimal , or --decimal .",
                        csv->path, v.open_line, v.open_column, v.open_cell);
    if (has_semicolons)
        plx_tell(&options->listener, PLX_WARNING,
                 "%s:%zu: column %zu: took the mark in \"%s\" for decimals; if it separates "
                 "thousands, say --decimal %c",
                 csv->path, v.open_line, v.open_column, v.open_cell, v.n.open[1] ? '.' : ',');
    return PLX_OK;
}
