/* Numbers and marks in FANN's files. */
#include "core/error.h"
#include "data/decimal.h"
#include "formats/fann/fann.h"

plx_fann_text plx_fann_text_of(const plx_input *input, plx_error *err) {
    const char *start = input->bytes + plx_input_bom_size(input);
    return (plx_fann_text){input->path, start, start, input->bytes + input->size, err};
}

size_t plx_fann_line(const plx_fann_text *text) {
    size_t line = 1;
    for (const char *c = text->start; c < text->at; c++) line += *c == '\n';
    return line;
}

plx_status plx_fann_expected(const plx_fann_text *text, const char *what) {
    size_t line = plx_fann_line(text), column = 1;
    for (const char *c = text->at; c > text->start && c[-1] != '\n'; c--) column++;
    int length = 0;
    while (length < 24 && text->at + length < text->end && text->at[length] > ' ' &&
           text->at[length] < 127)
        length++;
    if (!length)
        return plx_fail(text->err, PLX_ERR_FORMAT, "%s:%zu:%zu: found %s, expected %s", text->path,
                        line, column, text->at < text->end ? "no text" : "nothing more", what);
    return plx_fail(text->err, PLX_ERR_FORMAT, "%s:%zu:%zu: found \"%.*s\", expected %s",
                    text->path, line, column, length, text->at, what);
}

bool plx_fann_has_more(plx_fann_text *text) {
    while (text->at < text->end && plx_is_space(*text->at)) text->at++;
    return text->at < text->end;
}

plx_status plx_fann_number(plx_fann_text *text, const char *what, double *value) {
    plx_fann_has_more(text);
    const char *end = plx_decimal_scan(text->at, text->end, '.', value);
    if (end && text->end - end > 1 && *end == ',' && plx_is_digit(end[1]))
        end = plx_decimal_scan(text->at, text->end, ',', value);
    if (!end || !isfinite((float)*value) ||
        (end < text->end && !plx_is_space(*end) && *end != ',' && *end != ')'))
        return plx_fann_expected(text, what);
    text->at = end;
    return PLX_OK;
}

plx_status plx_fann_count(plx_fann_text *text, const char *what, size_t most, size_t *count) {
    plx_fann_has_more(text);
    const char *end = text->at;
    for (*count = 0; end < text->end && plx_is_digit(*end) && *count <= most; end++)
        *count = 10 * *count + (size_t)(*end - '0');
    if (end == text->at || *count > most || (end < text->end && !plx_is_space(*end) && *end != ','))
        return plx_fann_expected(text, what);
    text->at = end;
    return PLX_OK;
}

plx_status plx_fann_mark(plx_fann_text *text, char mark) {
    if (!plx_fann_has_more(text) || *text->at != mark)
        return plx_fann_expected(text, (char[]){'"', mark, '"', 0});
    text->at++;
    return PLX_OK;
}
