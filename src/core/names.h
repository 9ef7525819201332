/* Looking up a row of one of the library's tables by name. */
#ifndef PLX_CORE_NAMES_H
#define PLX_CORE_NAMES_H

#include "plexa/catalog.h"

/* A table's rows from 0 on, then NULL. */
typedef const plx_entry *(*plx_entry_fn)(size_t index);

/* Equal but for the case of ASCII letters, in any locale. */
bool plx_same_name(const char *a, const char *b);

/* A search for the known name that a wrong one resembles most. Set `typed`, and zero the rest. */
typedef struct plx_suggestion {
    const char *typed, *best;
    size_t distance;
    char text[100]; /* `best` as a clause of a message, or empty */
} plx_suggestion;

/* Compares with each spelling in "a|b|c", which may be NULL. If one wins, `name` is suggested. */
void plx_suggest(plx_suggestion *search, const char *spellings, const char *name);
bool plx_is_alias(const char *name, const char *aliases);

/* Finds a row by any of its names. The message names `what` and lists the choices. */
plx_status plx_entry_find(plx_entry_fn table, const char *what, const char *name, size_t *index,
                          plx_error *err);

/* Adds a name to a list "a, b, c", or "..." where the room ends. */
void plx_list_append(char *list, size_t size, const char *name);

#endif
