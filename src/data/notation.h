/* How a table spells its cells. A model keeps that of its training table. */
#ifndef PLX_DATA_NOTATION_H
#define PLX_DATA_NOTATION_H

#include "core/memory.h"
#include "plexa/data.h"

/* What stands for a missing value in any column, besides nothing at all. */
#define PLX_MISSING_MARKS                                                                          \
    "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "NULL", "\\N"

/* And what does so among numbers. */
#define PLX_NUMBER_MARKS "None", "NaT", "Null", "na", "."
#define PLX_DASHES "-", "--", "---", u8"\u2013", u8"\u2014", u8"\u2212"
#define PLX_DASH_WARNING "took the column's dashes for missing values; if they mean 0, write that"

/* The spellings of false and true in turn, in small letters. The first two make a column boolean;
 * the others only match a boolean that a model knows. */
#define PLX_TRUTH_WORDS "false", "true", "0", "1", "f", "t", "no", "yes", "n", "y"

enum { PLX_MAX_MARKS = 100 };

typedef struct plx_notation {
    char point;          /* the decimal mark; 0 if nothing told it */
    bool has_thousands;  /* the other mark was seen to separate thousands */
    const char **marks;  /* the user's own marks of a missing value */
    double *mark_values; /* those of them that are numbers */
    size_t n_marks, n_mark_values;
} plx_notation;

/* How a column's times with a zone are read: in UTC, unless training had other offsets than 0.
 * Then each counts on its own clock, since weekdays and hours are local matters. */
typedef struct plx_zone {
    bool is_local;
    double offset; /* the seconds that make a time in UTC local; NaN if training had several */
} plx_zone;

/* Adds a copy of one mark, or of each in a list separated by commas, which may be NULL. */
plx_status plx_notation_add_mark(plx_notation *notation, const char *text, size_t length,
                                 plx_arena *arena, plx_error *err);
plx_status plx_notation_add_list(plx_notation *notation, const char *list, plx_arena *arena,
                                 plx_error *err);
plx_status plx_notation_add_marks_of(plx_notation *notation, const plx_notation *other,
                                     plx_arena *arena, plx_error *err);

typedef enum plx_mark_kind {
    PLX_NO_MARK,
    PLX_MARK_ANYWHERE,      /* empty, NA, or one of the user's */
    PLX_MARK_AMONG_NUMBERS, /* such as None, which elsewhere is a category */
    PLX_MARK_DASH           /* likewise, but it may mean 0 */
} plx_mark_kind;

plx_mark_kind plx_mark_of(const plx_notation *notation, const char *text, size_t length);

static inline bool plx_is_mark_value(const plx_notation *notation, double value) {
    for (size_t i = 0; i < notation->n_mark_values; i++)
        if (value == notation->mark_values[i]) return true;
    return false;
}

/* As plx_decimal_parse, for a string, whose digits may also be full-width ones. */
bool plx_number_of_word(const char *word, char point, double *value);

/* The word's place in PLX_TRUTH_WORDS, in any case, so odd for true; or -1. */
int plx_truth_of(const char *word);

/* Digits that a double would not give back: with a leading zero, or from 2^53 up. */
static inline bool plx_is_code(const char *text, size_t length, double value) {
    if (length < 2 || (*text != '0' && !(value >= 0x1p53))) return false;
    while (length && text[length - 1] >= '0' && text[length - 1] <= '9') length--;
    return !length;
}

/* Counts the cells that are numbers under one decimal mark only, and those that are under both,
 * as 1.234 and 1,234. Each array has the point first and the comma second. */
typedef struct plx_point_votes {
    size_t sure[2], open[2];
    bool groups[2]; /* under this decimal mark, some cell has the other between its thousands */
} plx_point_votes;

/* Whether the cell is open. */
bool plx_point_vote(plx_point_votes *votes, const char *text, size_t length);

#endif
