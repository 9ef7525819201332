#include "data/text.h"

#include <jansson.h>

char *plx_copy_text(plx_arena *arena, const char *text) {
    char *copy = plx_arena_alloc(arena, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* Jansson makes no string of anything else, and names and words end up in JSON. */
bool plx_is_utf8(const char *text) {
    json_t *string = json_string(text);
    bool is_valid = string != NULL;
    json_decref(string);
    return is_valid;
}

int plx_quoted_length(const char *text, size_t length) {
    size_t shown = plx_min(length, 60);
    while (shown && shown < length && ((unsigned char)text[shown] & 0xc0) == 0x80) shown--;
    return (int)shown;
}
