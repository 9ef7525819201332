#include "cli/cells.h"

#include <string.h>

#include "cli/arguments.h"

/* A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text. */
static bool starts_formula(const char *text) {
    double number;
    const char *first = text + strspn(text, " ");
    bool is_number = !text[strspn(text, "+-.0123456789eE")] && read_number(text, &number);
    return *first && strchr("=+-@\t\r\n", *first) && !is_number;
}

void print_cell(FILE *stream, const char *text) {
    bool quoted = strpbrk(text, ",;\"\t\r\n");
    if (quoted) putc('"', stream);
    if (starts_formula(text)) putc('\'', stream);
    for (; *text; text++) {
        if (*text == '"') putc('"', stream);
        putc(*text, stream);
    }
    if (quoted) putc('"', stream);
}
