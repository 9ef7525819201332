#include "snns/files/scanner.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "core/c_locale.h"
#include "data/decimal.h"

enum { CTRL_Z = 26, RELEASE_STEP = 1 << 22 };

plx_span plx_span_trim(plx_span span) {
    plx_span_skip_blanks(&span);
    while (span.end > span.at && plx_is_space(span.end[-1])) span.end--;
    return span;
}

bool plx_take_phrase(plx_span *span, const char *phrase) {
    plx_span rest = *span;
    for (; *phrase; phrase++) {
        if (*phrase == ' ') continue;
        plx_span_skip_blanks(&rest);
        if (plx_span_empty(rest) || *rest.at++ != *phrase) return false;
    }
    *span = rest;
    return true;
}

bool plx_is_phrase(plx_span span, const char *phrase) {
    return plx_take_phrase(&span, phrase) && plx_span_empty(plx_span_trim(span));
}

bool plx_take_integer(plx_span *span, int64_t least, int64_t most, int64_t *value) {
    plx_span rest = *span;
    plx_span_skip_blanks(&rest);
    bool negative = rest.at < rest.end && *rest.at == '-';
    rest.at += negative || (rest.at < rest.end && *rest.at == '+');
    const char *first = rest.at;
    int64_t sum = 0;
    for (; rest.at < rest.end && plx_is_digit(*rest.at); rest.at++) {
        if (sum >= INT64_MAX / 10) return false;
        sum = sum * 10 + (*rest.at - '0');
    }
    *value = negative ? -sum : sum;
    if (rest.at == first || *value < least || *value > most) return false;
    *span = rest;
    return true;
}

/* nan, inf and hexadecimal numbers. */
static const char *scan_rare_real(plx_span span, double *value) {
    char text[64] = "", *end;
    memcpy(text, span.at, plx_min(plx_span_length(span), sizeof text - 1));
    plx_c_locale scope = plx_c_locale_enter();
    *value = strtod(text, &end);
    plx_c_locale_leave(scope);
    return end == text ? NULL : span.at + (end - text);
}

bool plx_take_real(plx_span *span, char point, float *value) {
    plx_span rest = *span;
    double wide = 0;
    plx_span_skip_blanks(&rest);
    const char *end = plx_decimal_scan(rest.at, rest.end, point, &wide);
    if (end && isinf((float)wide)) return false;
    if (!end || (end < rest.end && (*end | ' ') == 'x')) end = scan_rare_real(rest, &wide);
    if (!end) return false;
    *value = (float)wide, span->at = end;
    return true;
}

plx_span plx_take_until(plx_span *span, const char *stops) {
    plx_span_skip_blanks(span);
    const char *first = span->at;
    while (span->at < span->end && !plx_is_space(*span->at) &&
           !(*span->at && strchr(stops, *span->at)))
        span->at++;
    return (plx_span){first, span->at};
}

bool plx_is_snns_word(plx_span span) {
    for (const char *c = span.at; c < span.end; c++)
        if ((unsigned char)*c <= ' ' || *c == '|' || *c == ',' || *c == 127) return false;
    return !plx_span_empty(span) && *span.at != '#';
}

plx_scanner plx_scanner_start(const plx_input *input, plx_error *err) {
    plx_span all = {input->bytes, input->bytes + input->size};
    all.at += plx_input_bom_size(input);
    return (plx_scanner){.input = input, .rest = all, .line = {all.at, all.at}, .err = err};
}

/* Pages that have been read would count as the process's memory. They come back if touched. */
static void release_pages(plx_scanner *in) {
    size_t done = (size_t)(in->rest.at - in->input->bytes) / RELEASE_STEP * RELEASE_STEP;
    if (!in->input->is_mapped || done == in->released) return;
    (void)madvise((char *)in->input->bytes + in->released, done - in->released, MADV_DONTNEED);
    in->released = done;
}

/* A # within a word is part of it. */
static const char *start_of_comment(plx_span line) {
    for (const char *c = line.at; (c = memchr(c, '#', (size_t)(line.end - c))); c++)
        if (c == line.at || plx_is_space(c[-1])) return c;
    return line.end;
}

bool plx_next_line(plx_scanner *in) {
    while (!plx_span_empty(in->rest)) {
        release_pages(in);
        const char *newline = memchr(in->rest.at, '\n', plx_span_length(in->rest));
        plx_span line = {in->rest.at, newline ? newline : in->rest.end};
        const char *stop = memchr(line.at, CTRL_Z, plx_span_length(line));
        in->rest.at = newline && !stop ? newline + 1 : in->rest.end;
        in->line_number++;
        if (stop) line.end = stop;
        if (!in->keeps_comments) line.end = start_of_comment(line);
        in->line = plx_span_trim(line);
        if (!plx_span_empty(in->line)) return true;
    }
    in->line = in->rest;
    return false;
}

bool plx_more_words(plx_scanner *in) {
    plx_span_skip_blanks(&in->line);
    return !plx_span_empty(in->line) || plx_next_line(in);
}

bool plx_file_starts(const plx_input *input, const char *phrase) {
    enum { MAX_PROLOGUE = 1 << 20 };
    plx_scanner in = plx_scanner_start(input, NULL);
    in.rest.end = in.rest.at + plx_min(plx_span_length(in.rest), MAX_PROLOGUE);
    return plx_next_line(&in) && plx_take_phrase(&in.line, phrase);
}

void plx_scanner_complain(const plx_scanner *in, const char *format, ...) {
    char cause[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    plx_error_set(in->err, PLX_ERR_FORMAT, "%s:%zu: %s", in->input->path,
                  plx_max(in->line_number, 1), cause);
}

void plx_scanner_expected(const plx_scanner *in, const char *what, plx_span found) {
    found = plx_span_trim(found);
    const char *start = found.at;
    while (start > in->input->bytes && start[-1] != '\n') start--;
    size_t column = (size_t)(found.at - start) + 1;
    if (!plx_span_empty(found))
        plx_scanner_complain(in, "column %zu: expected %s, but found \"%.*s\"", column, what,
                             PLX_SHOWN(found));
    else if (plx_span_empty(in->rest) && found.at >= in->line.end)
        plx_scanner_complain(in, "expected %s, but the file ends; it may be cut short", what);
    else
        plx_scanner_complain(in, "column %zu: expected %s, but found nothing", column, what);
}
