#include "data/text.h"

#include <jansson.h>
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "core/names.h"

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

/* A small letter can take half as many bytes again as its capital. */
static char *lower_case(const char *text) {
    char *lower = plx_calloc(strlen(text) + 1, 2), *end = lower;
    locale_t unicode = lower ? newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0) : (locale_t)0;
    locale_t callers = uselocale(unicode);
    for (size_t left = lower ? strlen(text) : 0, length; left; text += length, left -= length) {
        wchar_t letter;
        length = mbrtowc(&letter, text, left, &(mbstate_t){0});
        if (length <= left)
            end += wcrtomb(end, (wchar_t)towlower((wint_t)letter), &(mbstate_t){0});
        else
            *end++ = *text, length = 1;
    }
    uselocale(callers);
    if (unicode) freelocale(unicode);
    return lower;
}

/* Only names that go beyond ASCII need more than plx_same_name. */
bool plx_same_words(const char *a, const char *b) {
    const char *c = a;
    while (*c && (unsigned char)*c < 128) c++;
    if (!*c) return plx_same_name(a, b);
    char *first = lower_case(a), *second = lower_case(b);
    bool same = strcmp(a, b) == 0 || (first && second && strcmp(first, second) == 0);
    free(first);
    free(second);
    return same;
}

int plx_quoted_length(const char *text, size_t length) {
    size_t shown = plx_min(length, 60);
    while (shown && shown < length && ((unsigned char)text[shown] & 0xc0) == 0x80) shown--;
    return (int)shown;
}
