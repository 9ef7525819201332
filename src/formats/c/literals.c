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
    return (plx_c_list){.out = out, .width = 6};
}

FILE *plx_c_item(plx_c_list *list) {
    if (list->count) fputc(',', list->out);
    fputs(list->count++ % list->width ? " " : "\n    ", list->out);
    return list->out;
}

/* C has no empty arrays. */
void plx_c_list_close(plx_c_list *list) { fputs(list->count ? "};\n" : "0};\n", list->out); }

plx_c_list plx_c_floats_open(FILE *out, const char *name) {
    return plx_c_list_open(out, "\nstatic const plx_flash float plx_%s[]", name);
}

plx_c_list plx_c_indices_open(FILE *out, const char *name, size_t max) {
    const char *type = max <= UINT8_MAX ? "char" : max <= UINT16_MAX ? "short" : "long";
    plx_c_list list =
        plx_c_list_open(out, "static const plx_flash unsigned %s plx_%s[]", type, name);
    list.width = 16;
    return list;
}

void plx_c_add_float(plx_c_list *list, float value) {
    fputs(plx_c_float(value).text, plx_c_item(list));
}

void plx_c_add_index(plx_c_list *list, size_t value) { fprintf(plx_c_item(list), "%zu", value); }

void plx_c_write_floats(FILE *out, const char *name, const float *values, size_t count) {
    plx_c_list list = plx_c_floats_open(out, name);
    for (size_t i = 0; i < count; i++) plx_c_add_float(&list, values[i]);
    plx_c_list_close(&list);
}

plx_c_literal plx_c_numbered(const char *name, size_t n) {
    plx_c_literal out;
    snprintf(out.text, sizeof out.text, "%s%zu", name, n);
    return out;
}
