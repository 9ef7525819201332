#include "data/text.h"

#include <utf8proc.h>

#include "core/names.h"

char *plx_copy_text(plx_arena *arena, const char *text) {
    char *copy = plx_arena_alloc(arena, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

static bool is_ascii(const char *text) {
    while (*text && (unsigned char)*text < 128) text++;
    return !*text;
}

bool plx_is_utf8(const char *text) {
    return is_ascii(text) ||
           utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0;
}

/* `context` points to the form. */
static utf8proc_int32_t simplify(utf8proc_int32_t letter, void *context) {
    if (*(const plx_text_form *)context == PLX_FOLDED && letter >= 0xff01 && letter <= 0xff5e)
        return letter - 0xff01 + '!';
    return utf8proc_category(letter) == UTF8PROC_CATEGORY_ZS ? ' ' : letter;
}

static bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
static bool is_letter(char c) { return is_lower(c) || is_upper(c); }

const char *plx_normalize(const char *text, plx_text_form form, plx_text_buffer *buffer) {
    utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE |
                                (form == PLX_COMPOSED ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                                (form == PLX_FOLDED ? UTF8PROC_CASEFOLD : 0);
    utf8proc_ssize_t room = PLX_COUNT_OF(buffer->letters) - 1;
    utf8proc_ssize_t length = (utf8proc_ssize_t)strlen(text);
    char *bytes = (char *)buffer->letters;
    if (is_ascii(text) && length <= room) {
        for (utf8proc_ssize_t i = 0; i <= length; i++)
            bytes[i] = (char)(form == PLX_FOLDED && is_upper(text[i]) ? text[i] | 32 : text[i]);
    } else {
        length = utf8proc_decompose_custom((const utf8proc_uint8_t *)text, 0, buffer->letters, room,
                                           options, simplify, &form);
        if (length < 0 || length > room) return text;
        length = utf8proc_reencode(buffer->letters, length, options);
    }
    while (length > 0 && (bytes[length - 1] == ' ' || bytes[length - 1] == '\t'))
        bytes[--length] = '\0';
    return bytes + strspn(bytes, " \t");
}

bool plx_same_words(const char *a, const char *b) {
    plx_text_buffer buffers[2];
    return strcmp(plx_normalize(a, PLX_FOLDED, &buffers[0]),
                  plx_normalize(b, PLX_FOLDED, &buffers[1])) == 0;
}

/* Takes the next run of letters; a capital after a small letter starts a new one, as in userId. */
static bool next_word(const char **at, char *word, size_t size) {
    while (**at && !is_letter(**at)) ++*at;
    size_t length = 0;
    for (char last = 0; is_letter(**at) && !(is_lower(last) && is_upper(**at)); last = *(*at)++)
        if (length + 1 < size) word[length++] = **at;
    word[length] = '\0';
    return length > 0;
}

static bool is_among(const char *word, const char *const *choices) {
    while (*choices && !plx_same_name(word, *choices)) choices++;
    return *choices;
}

bool plx_mentions(const char *text, const char *const *choices) {
    char word[16];
    while (next_word(&text, word, sizeof word))
        if (is_among(word, choices)) return true;
    return false;
}

bool plx_ends_in_word(const char *text, const char *const *choices) {
    char word[16];
    while (next_word(&text, word, sizeof word))
        if (!text[strspn(text, ".: ")]) return is_among(word, choices);
    return false;
}

int plx_quoted_length(const char *text, size_t length) {
    size_t shown = plx_min(length, 60);
    while (shown && shown < length && ((unsigned char)text[shown] & 0xc0) == 0x80) shown--;
    return (int)shown;
}
