#include "data/notation.h"

#include "core/error.h"
#include "core/names.h"
#include "data/decimal.h"
#include "data/text.h"

static bool spells(const char *word, const char *text, size_t length) {
    return *word == *text && strncmp(word, text, length) == 0 && !word[length];
}

static bool is_among(const char *const *words, size_t count, const char *text, size_t length) {
    for (size_t i = 0; i < count; i++)
        if (spells(words[i], text, length)) return true;
    return false;
}

plx_status plx_notation_add_mark(plx_notation *notation, const char *text, size_t length,
                                 plx_arena *arena, plx_error *err) {
    for (; length && plx_is_space(*text); length--) text++;
    while (length && plx_is_space(text[length - 1])) length--;
    if (!length || is_among(notation->marks, notation->n_marks, text, length)) return PLX_OK;
    if (notation->n_marks == PLX_MAX_MARKS)
        return plx_fail(err, PLX_ERR_LIMIT, "more than %d markers of a missing value",
                        PLX_MAX_MARKS);
    if (!notation->marks) {
        notation->marks = (const char **)plx_arena_alloc(arena, PLX_MAX_MARKS, sizeof(char *));
        notation->mark_values = plx_arena_alloc(arena, PLX_MAX_MARKS, sizeof(double));
    }
    char *mark = plx_arena_alloc(arena, length + 1, 1);
    if (!mark || !notation->marks || !notation->mark_values) return plx_fail_memory(err);
    if (!plx_is_utf8(memcpy(mark, text, length)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "a marker of a missing value is not UTF-8");
    notation->marks[notation->n_marks++] = mark;
    notation->n_mark_values +=
        plx_decimal_parse_word(mark, &notation->mark_values[notation->n_mark_values]);
    return PLX_OK;
}

plx_status plx_notation_add_list(plx_notation *notation, const char *list, plx_arena *arena,
                                 plx_error *err) {
    for (size_t length; list && *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        PLX_TRY(plx_notation_add_mark(notation, list, length, arena, err));
    }
    return PLX_OK;
}

plx_status plx_notation_add_marks_of(plx_notation *notation, const plx_notation *other,
                                     plx_arena *arena, plx_error *err) {
    for (size_t i = 0; i < other->n_marks; i++)
        PLX_TRY(
            plx_notation_add_mark(notation, other->marks[i], strlen(other->marks[i]), arena, err));
    return PLX_OK;
}

plx_mark_kind plx_mark_of(const plx_notation *notation, const char *text, size_t length) {
    static const char *const anywhere[] = {PLX_MISSING_MARKS};
    static const char *const among_numbers[] = {PLX_NUMBER_MARKS}, *const dashes[] = {PLX_DASHES};
    if (!length || is_among(anywhere, PLX_COUNT_OF(anywhere), text, length) ||
        is_among(notation->marks, notation->n_marks, text, length))
        return PLX_MARK_ANYWHERE;
    if (is_among(among_numbers, PLX_COUNT_OF(among_numbers), text, length))
        return PLX_MARK_AMONG_NUMBERS;
    return is_among(dashes, PLX_COUNT_OF(dashes), text, length) ? PLX_MARK_DASH : PLX_NO_MARK;
}

bool plx_number_of_word(const char *word, char point, double *value) {
    plx_text_buffer buffer;
    if (strstr(word, "\xef\xbc")) word = plx_normalize(word, PLX_FOLDED, &buffer);
    return plx_decimal_parse(word, strlen(word), point, value);
}

int plx_truth_of(const char *word) {
    static const char *const words[] = {PLX_TRUTH_WORDS};
    for (size_t i = 0; i < PLX_COUNT_OF(words); i++)
        if (plx_same_name(word, words[i])) return (int)i;
    return -1;
}

bool plx_point_vote(plx_point_votes *votes, const char *text, size_t length) {
    bool has_point = memchr(text, '.', length), has_comma = memchr(text, ',', length);
    if (!has_point && !has_comma) return false;
    double values[2];
    bool by_point = plx_decimal_parse(text, length, '.', &values[0]);
    bool by_comma = plx_decimal_parse(text, length, ',', &values[1]);
    if (by_point && by_comma && values[0] == values[1]) return false; /* as Rs. 5 */
    votes->groups[0] |= by_point && has_comma;
    votes->groups[1] |= by_comma && has_point;
    if (by_point != by_comma) votes->sure[by_comma]++;
    if (by_point && by_comma) votes->open[has_comma]++;
    return by_point && by_comma;
}
