#include <stdarg.h>

#include "formats/c/source.h"
#include "formats/float_text.h"

static plx_c_literal literal(double value, plx_decimal digits, const char *suffix) {
    plx_c_literal out;
    if (isfinite(value))
        snprintf(out.text, sizeof out.text, "%s%s%s", digits.text,
                 strpbrk(digits.text, ".e") ? "" : ".0", suffix);
    else
        snprintf(out.text, sizeof out.text, "%s",
                 isnan(value) ? "NAN"
                 : value < 0  ? "-INFINITY"
                              : "INFINITY");
    return out;
}

plx_c_literal plx_c_float(float value) { return literal(value, plx_float_text(value), "f"); }
plx_c_literal plx_c_double(double value) { return literal(value, plx_decimal_format(value), ""); }

/* Three octal digits end by themselves. A question mark could start a trigraph, and a star
 * could end the comment that the string stands in. */
void plx_c_write_string(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || strchr("\"\\?*", *c))
            fprintf(out, "\\%03o", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}

plx_c_list plx_c_list_open(FILE *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(out, format, arguments);
    va_end(arguments);
    fputs(" = {", out);
    return (plx_c_list){out, 0};
}

FILE *plx_c_item(plx_c_list *list) {
    if (list->count) fputc(',', list->out);
    fputs(list->count++ % 6 ? " " : "\n    ", list->out);
    return list->out;
}

/* C has no empty arrays. */
void plx_c_list_close(plx_c_list *list) { fputs(list->count ? "};\n" : "0};\n", list->out); }
