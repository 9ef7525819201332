/* Compiled kernels on disk, in $PLEXA_CACHE or else the user's cache folder. An empty PLEXA_CACHE
 * turns it off. A cache that fails only costs time, so nothing here reports an error. */
#ifndef PLX_BACKEND_GPU_CACHE_H
#define PLX_BACKEND_GPU_CACHE_H

#include <stddef.h>
#include <stdint.h>

/* Folds a text into a key, which starts at 0. */
uint64_t plx_cache_key(uint64_t key, const char *text);

/* From malloc; NULL if the entry is missing or damaged. */
unsigned char *plx_cache_fetch(uint64_t key, size_t *size);
void plx_cache_keep(uint64_t key, const unsigned char *bytes, size_t size);

#endif
