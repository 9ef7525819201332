/* Decimal numbers in text, to and from the nearest double, in any locale. */
#ifndef PLX_DATA_DECIMAL_H
#define PLX_DATA_DECIMAL_H

#include <stdbool.h>
#include <stddef.h>

static inline bool plx_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool plx_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* Reads a number such as -12.5e3, with `point` as its decimal mark, from the start of the text.
 * Returns its end, or NULL if there is none. One that is too large gives infinity. */
const char *plx_decimal_scan(const char *text, const char *end, char point, double *value);

/* Reads a whole cell. Beyond the above it takes what spreadsheets write: thousands in groups, also
 * as lakhs, a currency's sign or code, a percent sign (12% is 0.12), a typographic minus, (5) and
 * 5- for -5, and "inf". */
bool plx_decimal_parse(const char *text, size_t length, char point, double *value);

/* The same for a string, with either decimal mark; the point is tried first. */
bool plx_decimal_parse_word(const char *word, double *value);

/* With as few digits, from 15 up, as read back exactly. */
typedef struct plx_decimal {
    char text[32];
} plx_decimal;
plx_decimal plx_decimal_format(double value);
/* A number as a label: a plain one as it is spelled, but with a point; any other formatted. */
plx_decimal plx_decimal_label(const char *word, char point, double value);

#endif
