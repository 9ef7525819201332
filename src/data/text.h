/* Handling the user's names and words. */
#ifndef PLX_DATA_TEXT_H
#define PLX_DATA_TEXT_H

#include <string.h>

#include "core/memory.h"

/* NULL if memory runs out, which the arena remembers. */
char *plx_copy_text(plx_arena *arena, const char *text);

/* What stands for a missing cell, besides nothing at all. */
#define PLX_MISSING_MARKS                                                                          \
    "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "NULL"

bool plx_is_utf8(const char *text);

/* A copy in small letters, to be freed. NULL if memory runs out. */
char *plx_lower_case(const char *text);
/* Equal but for case, in any alphabet. */
bool plx_same_words(const char *a, const char *b);

/* Whether one of the words of a name such as "userId" or "sale_date" is among the choices, which
 * end in NULL. */
bool plx_mentions(const char *text, const char *const *choices);

/* How much of a text a message shows: the start, in whole characters. */
int plx_quoted_length(const char *text, size_t length);
/* The arguments for "%.*s". */
#define PLX_QUOTED(string) plx_quoted_length(string, strlen(string)), (string)

#endif
