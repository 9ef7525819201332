/* The one way to get at a file's bytes. */
#ifndef PLX_FORMATS_INPUT_H
#define PLX_FORMATS_INPUT_H

#include "plexa/base.h"

/* What a pipe or a gzip file may come to. A plain file is mapped, and has no limit. */
#define PLX_MOST_STREAMED_GIB 16

typedef struct plx_input {
    const char *bytes; /* never NULL, aligned for any type, and not ended by a NUL */
    size_t size;
    bool is_mapped;
    char path[]; /* for messages */
} plx_input;

/* Maps a plain file, and reads a pipe or a gzip file into memory. "-" is standard input. */
plx_status plx_input_open(plx_input **out, const char *path, plx_error *err);

/* 3 if the bytes start with UTF-8's byte-order mark, else 0. */
size_t plx_input_bom_size(const plx_input *input);

/* Replaces the bytes by their translation from `encoding` into UTF-8. */
plx_status plx_input_decode(plx_input *input, const char *encoding, plx_error *err);

/* Takes a plx_input; the signature suits plx_part.release. */
void plx_input_close(void *input);

#endif
