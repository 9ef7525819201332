/* A file's or a pipe's bytes, piece by piece, and unpacked if they are gzip. */
#ifndef PLX_FORMATS_BYTE_STREAM_H
#define PLX_FORMATS_BYTE_STREAM_H

#include "plexa/base.h"

typedef struct plx_byte_stream plx_byte_stream;

/* The descriptor and `path`, which is for messages, are borrowed. */
plx_status plx_byte_stream_open(plx_byte_stream **out, int descriptor, const char *path,
                                plx_error *err);
void plx_byte_stream_close(plx_byte_stream *stream);

/* Gives at most `size` bytes, and 0 only at the end. */
plx_status plx_byte_stream_read(plx_byte_stream *stream, char *bytes, size_t size, size_t *count,
                                plx_error *err);

#endif
