/* The one way to get at a file's bytes. */
#ifndef PLX_FORMATS_INPUT_H
#define PLX_FORMATS_INPUT_H

#include "plexa/base.h"

/* What a pipe or a gzip file may come to. A plain file is mapped, and has no limit. */
#define PLX_MAX_STREAMED_GIB 16

typedef struct plx_input {
    const char *bytes; /* never NULL, aligned for any type, and not ended by a NUL */
    size_t size;
    bool is_mapped;
    struct plx_input_source *source; /* NULL once the bytes reach the end of the file */
    size_t n_dropped;                /* by plx_input_advance */
    char path[];                     /* for messages */
} plx_input;

/* Maps a plain file, and reads a pipe or a gzip file into memory. "-" is standard input. */
plx_status plx_input_open(plx_input **out, const char *path, plx_error *err);

/* The same, but it reads only about `size` bytes. Then either read the rest, before any decoding,
 * or advance: that drops the bytes from `start` to `end`, and reads about `size` more. */
plx_status plx_input_open_start(plx_input **out, const char *path, size_t size, plx_error *err);
plx_status plx_input_read_rest(plx_input *input, plx_error *err);
plx_status plx_input_advance(plx_input *input, size_t start, size_t end, size_t size,
                             plx_error *err);

/* 3 if the bytes start with UTF-8's byte-order mark, else 0. */
size_t plx_input_bom_size(const plx_input *input);

/* Replaces the bytes, and any that are read later, by their translation into UTF-8. `encoding` is
 * borrowed. */
plx_status plx_input_decode(plx_input *input, const char *encoding, plx_error *err);

/* Takes a plx_input; the signature suits plx_part.release. */
void plx_input_close(void *input);

#endif
