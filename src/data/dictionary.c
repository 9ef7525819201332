#include "data/dictionary.h"

#include <string.h>

#include "core/memory.h"

static bool matches(const char *word, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (word[i] != text[i]) return false;
    return !word[length];
}

/* The slot that holds the text, or the empty one where it belongs. The hash is FNV-1a. */
static uint32_t *slot_of(const plx_dictionary *dictionary, const char *text, size_t length) {
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3u;
    for (size_t at = hash ^ hash >> 32;; at++) {
        uint32_t *slot = &dictionary->slots[at & (dictionary->n_slots - 1)];
        if (!*slot || matches(dictionary->words[*slot - 1], text, length)) return slot;
    }
}

static bool double_slots(plx_dictionary *dictionary) {
    size_t n_slots = plx_max(8, 2 * dictionary->n_slots);
    uint32_t *slots = plx_calloc(n_slots, sizeof *slots);
    if (!slots) return false;
    free(dictionary->slots);
    dictionary->slots = slots, dictionary->n_slots = n_slots;
    for (size_t i = 0; i < dictionary->count; i++)
        *slot_of(dictionary, dictionary->words[i], strlen(dictionary->words[i])) = (uint32_t)i + 1;
    return true;
}

uint32_t plx_dictionary_find(const plx_dictionary *dictionary, const char *text, size_t length) {
    return dictionary->count ? *slot_of(dictionary, text, length) - 1 : PLX_NO_WORD;
}

uint32_t plx_dictionary_add(plx_dictionary *dictionary, const char *text, size_t length) {
    if (2 * dictionary->count >= dictionary->n_slots && !double_slots(dictionary))
        return PLX_NO_WORD;
    uint32_t *slot = slot_of(dictionary, text, length);
    if (*slot) return *slot - 1;
    if (!plx_reserve(&dictionary->words, &dictionary->capacity, dictionary->count + 1))
        return PLX_NO_WORD;
    char *word = strndup(text, length);
    if (!word) return PLX_NO_WORD;
    dictionary->words[dictionary->count++] = word;
    *slot = (uint32_t)dictionary->count;
    return *slot - 1;
}

void plx_dictionary_free(plx_dictionary *dictionary) {
    for (size_t i = 0; i < dictionary->count; i++) free(dictionary->words[i]);
    free((void *)dictionary->words);
    free(dictionary->slots);
    *dictionary = (plx_dictionary){0};
}

void plx_dictionary_destroy(plx_dictionary *dictionary) {
    if (dictionary) plx_dictionary_free(dictionary);
    free(dictionary);
}
