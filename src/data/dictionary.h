/* Distinct strings, numbered from 0 as they are added. It starts zeroed. */
#ifndef PLX_DATA_DICTIONARY_H
#define PLX_DATA_DICTIONARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PLX_NO_WORD UINT32_MAX

typedef struct plx_dictionary {
    char **words;
    size_t count, capacity;
    uint32_t *slots; /* open addressing; a word's number plus 1, or 0 */
    size_t n_slots;
} plx_dictionary;

/* The text holds no NUL, and need not end in one. Gives PLX_NO_WORD if it is not there. */
uint32_t plx_dictionary_find(const plx_dictionary *dictionary, const char *text, size_t length);
/* Finds the text or adds a copy. Gives PLX_NO_WORD if memory runs out. */
uint32_t plx_dictionary_add(plx_dictionary *dictionary, const char *text, size_t length);
void plx_dictionary_free(plx_dictionary *dictionary);
/* For one from malloc, or NULL. */
void plx_dictionary_destroy(plx_dictionary *dictionary);

#endif
