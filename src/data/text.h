/* Handling the user's names and words. */
#ifndef PLX_DATA_TEXT_H
#define PLX_DATA_TEXT_H

#include <stdint.h>
#include <string.h>

#include "core/memory.h"

/* NULL if memory runs out, which the arena remembers. */
char *plx_copy_text(plx_arena *arena, const char *text);

bool plx_is_utf8(const char *text);

typedef enum plx_text_form {
    PLX_COMPOSED,   /* Unicode's NFC */
    PLX_DECOMPOSED, /* NFD */
    PLX_FOLDED      /* NFD, without case, and with ASCII for its full-width forms */
} plx_text_form;

typedef struct plx_text_buffer {
    int32_t letters[512];
} plx_text_buffer;

/* The text in that form, with every kind of space as a plain one and none at its ends. It
 * allocates nothing. Text that is no UTF-8, or too long for the buffer, is returned as it is. */
const char *plx_normalize(const char *text, plx_text_form form, plx_text_buffer *buffer);
/* Equal but for case, in any alphabet. */
bool plx_same_words(const char *a, const char *b);

/* Whether one of the words of a name such as "userId" or "sale_date" is among the choices, which
 * end in NULL. */
bool plx_mentions(const char *text, const char *const *choices);
bool plx_ends_in_word(const char *text, const char *const *choices);

/* How much of a text a message shows: the start, in whole characters. */
int plx_quoted_length(const char *text, size_t length);
/* The arguments for "%.*s". */
#define PLX_QUOTED(string) plx_quoted_length(string, strlen(string)), (string)

#endif
