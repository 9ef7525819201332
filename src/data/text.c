#include "data/text.h"

#include <errno.h>
#include <jansson.h>
#include <limits.h>
#include <wchar.h>
#include <wctype.h>

#include "core/c_locale.h"
#include "core/names.h"

char *plx_copy_text(plx_arena *arena, const char *text) {
    char *copy = plx_arena_alloc(arena, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

/* Jansson makes no string of anything else, and names and words end up in JSON. It checks
 * the text before it allocates. */
bool plx_is_utf8(const char *text) {
    errno = 0;
    json_t *string = json_string(text);
    bool is_valid = string || errno == ENOMEM;
    json_decref(string);
    return is_valid;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 128) text++;
    return !*text;
}

/* Writes the next letter as a small one, and returns its length. A stray byte stays as it is. */
static size_t take_lowered(const char **text, char lowered[static MB_LEN_MAX]) {
    wchar_t letter;
    size_t left = strnlen(*text, MB_LEN_MAX),
           length = mbrtowc(&letter, *text, left, &(mbstate_t){0});
    if (length > left) {
        *lowered = *(*text)++;
        return 1;
    }
    *text += length;
    return wcrtomb(lowered, (wchar_t)towlower((wint_t)letter), &(mbstate_t){0});
}

/* Loading the locale is slow, so ASCII does without. */
static plx_c_locale enter_unicode(bool is_needed) {
    locale_t own = newlocale(LC_CTYPE_MASK, is_needed ? "C.UTF-8" : "C", (locale_t)0);
    return (plx_c_locale){own, uselocale(own)};
}

/* A small letter can take half as many bytes again as its capital. */
char *plx_lower_case(const char *text) {
    char *lower = plx_calloc(2 * strlen(text) + MB_LEN_MAX, 1), *end = lower;
    plx_c_locale scope = enter_unicode(!is_ascii(text));
    while (lower && *text) end += take_lowered(&text, end);
    plx_c_locale_leave(scope);
    return lower;
}

bool plx_same_words(const char *a, const char *b) {
    if (is_ascii(a) || is_ascii(b)) return plx_same_name(a, b);
    plx_c_locale scope = enter_unicode(true);
    bool same = true;
    while (same && *a && *b) {
        char first[MB_LEN_MAX], second[MB_LEN_MAX];
        size_t length = take_lowered(&a, first);
        same = take_lowered(&b, second) == length && memcmp(first, second, length) == 0;
    }
    plx_c_locale_leave(scope);
    return same && *a == *b;
}

int plx_quoted_length(const char *text, size_t length) {
    size_t shown = plx_min(length, 60);
    while (shown && shown < length && ((unsigned char)text[shown] & 0xc0) == 0x80) shown--;
    return (int)shown;
}

static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_letter(char c) { return is_lower(c) || is_upper(c); }

/* Takes the next run of letters; a capital after a small letter starts a new one, as in userId. */
static bool next_word(const char **at, char *word, size_t size) {
    while (**at && !is_letter(**at)) ++*at;
    size_t length = 0;
    for (char last = 0; is_letter(**at) && !(is_lower(last) && is_upper(**at)); last = *(*at)++)
        if (length + 1 < size) word[length++] = **at;
    word[length] = '\0';
    return length > 0;
}

bool plx_mentions(const char *text, const char *const *choices) {
    char word[16];
    while (next_word(&text, word, sizeof word))
        for (const char *const *choice = choices; *choice; choice++)
            if (plx_same_name(word, *choice)) return true;
    return false;
}
