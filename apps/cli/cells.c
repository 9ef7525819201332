#include "cli/cells.h"

#include <math.h>
#include <string.h>

#include "cli/arguments.h"

/* A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text. */
static bool starts_formula(const char *text) {
    double number;
    const char *first = text + strspn(text, " ");
    bool is_number = !text[strspn(text, "+-.0123456789eE")] && read_number(text, &number);
    return *first && strchr("=+-@\t\r\n", *first) && !is_number;
}

void print_prefixed_cell(FILE *stream, const char *prefix, const char *text) {
    bool quoted = strpbrk(text, ",;\"\t\r\n");
    if (quoted) putc('"', stream);
    fputs(*prefix ? prefix : starts_formula(text) ? "'" : "", stream);
    for (; *text; text++) {
        if (*text == '"') putc('"', stream);
        putc(*text, stream);
    }
    if (quoted) putc('"', stream);
}

void print_cell(FILE *stream, const char *text) { print_prefixed_cell(stream, "", text); }

/* Nine digits hold a float. A large value may be a large offset plus a float, so it gets more. */
void print_number_cell(FILE *stream, double value) {
    fprintf(stream, "%.*g", fabs(value) < 1e6 ? 9 : 15, value);
}

void print_cells(FILE *stream, const plx_model *model, column_fn columns, const double *cells) {
    const plx_model_column *column;
    for (size_t i = 0; (column = columns(model, i)); i++) {
        if (i) putc(',', stream);
        if (column->labels)
            print_cell(stream, column->labels[(size_t)cells[i]]);
        else
            print_number_cell(stream, cells[i]);
    }
}

void print_names(FILE *stream, const plx_model *model, column_fn columns) {
    const plx_model_column *column;
    for (size_t i = 0; (column = columns(model, i)); i++) {
        if (i) putc(',', stream);
        print_cell(stream, column->name);
    }
}
