/* Going through SNNS's text files by lines, words and numbers. */
#ifndef PLX_SNNS_FILES_SCANNER_H
#define PLX_SNNS_FILES_SCANNER_H

#include <string.h>

#include "core/error.h"
#include "data/decimal.h"
#include "data/text.h"
#include "formats/input.h"

typedef struct plx_span {
    const char *at, *end;
} plx_span;

static inline size_t plx_span_length(plx_span span) { return (size_t)(span.end - span.at); }
static inline bool plx_span_empty(plx_span span) { return span.at == span.end; }
static inline plx_span plx_span_of(const char *text) {
    return (plx_span){text, text + strlen(text)};
}
/* The arguments for "%.*s". */
#define PLX_SHOWN(span) plx_quoted_length((span).at, plx_span_length(span)), (span).at

static inline void plx_span_skip_blanks(plx_span *span) {
    while (span->at < span->end && plx_is_space(*span->at)) span->at++;
}

plx_span plx_span_trim(plx_span span);

/* Each takes something off the front, after any blanks. If it is not there, nothing changes. */
bool plx_take_phrase(plx_span *span, const char *phrase); /* blanks within it are free */
bool plx_take_integer(plx_span *span, int64_t least, int64_t most, int64_t *value);
bool plx_take_real(plx_span *span, char point, float *value); /* in any form that C reads */
plx_span plx_take_until(plx_span *span, const char *stops);   /* a blank stops it too */

bool plx_is_phrase(plx_span span, const char *phrase);
/* Printing characters other than | and the comma, and no start of a comment. */
bool plx_is_snns_word(plx_span span);

typedef struct plx_scanner {
    const plx_input *input;
    plx_span rest;       /* of the file, up to any Ctrl-Z */
    plx_span line;       /* what is left of the current one, less its comment */
    size_t line_number;  /* of the current one */
    size_t released;     /* this many bytes of a mapped file have been given back */
    bool keeps_comments; /* lines are handed out whole */
    plx_error *err;
} plx_scanner;

plx_scanner plx_scanner_start(const plx_input *input, plx_error *err);
/* Moves to the next line that holds anything. At the end it is false, and the line is empty. */
bool plx_next_line(plx_scanner *in);
/* Moves on only if nothing is left of the current line. */
bool plx_more_words(plx_scanner *in);
/* Whether the first line that is no comment starts so. */
bool plx_file_starts(const plx_input *input, const char *phrase);

/* PLX_ERR_FORMAT, with the file and line in front. */
PLX_PRINTF(2, 3) void plx_scanner_complain(const plx_scanner *in, const char *format, ...);
#define plx_scan_fail(in, ...) (plx_scanner_complain(in, __VA_ARGS__), PLX_ERR_FORMAT)
/* "expected WHAT, but found ...", with the column. `found` lies in the current line. */
void plx_scanner_expected(const plx_scanner *in, const char *what, plx_span found);
#define plx_expected(in, what, found) (plx_scanner_expected(in, what, found), PLX_ERR_FORMAT)

#endif
