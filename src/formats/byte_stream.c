/* Not gzread, which takes a member with a damaged header for the end of the file. */
#include "formats/byte_stream.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "core/causes.h"
#include "core/memory.h"

enum { GZIP_ONLY = 16 };

struct plx_byte_stream {
    int descriptor;
    const char *path;
    z_stream zlib; /* its input is the part of the buffer that is yet to be used */
    bool is_gzip, is_in_member;
    size_t n_given;
    unsigned char buffer[1 << 16];
};

/* Appends to the input. *count is 0 at the end. */
static plx_status fill(plx_byte_stream *self, size_t *count, plx_error *err) {
    z_stream *z = &self->zlib;
    ssize_t got;
    do got = read(self->descriptor, self->buffer + z->avail_in, sizeof self->buffer - z->avail_in);
    while (got < 0 && errno == EINTR);
    if (got < 0) return plx_fail_file(err, "read", self->path);
    *count = (size_t)got;
    z->next_in = self->buffer;
    z->avail_in += (uInt)got;
    return PLX_OK;
}

plx_status plx_byte_stream_open(plx_byte_stream **out, int descriptor, const char *path,
                                plx_error *err) {
    plx_byte_stream *self = plx_calloc(1, sizeof *self);
    plx_status status = PLX_OK;
    *out = NULL;
    if (!self) return plx_fail_memory(err);
    self->descriptor = descriptor;
    self->path = path;
    for (size_t count = 1; status == PLX_OK && count && self->zlib.avail_in < 2;)
        status = fill(self, &count, err);
    self->is_gzip = status == PLX_OK && self->buffer[0] == 0x1f && self->buffer[1] == 0x8b;
    if (self->is_gzip && inflateInit2(&self->zlib, MAX_WBITS + GZIP_ONLY) != Z_OK)
        status = plx_fail_memory(err);
    if (status == PLX_OK)
        *out = self;
    else
        free(self);
    return status;
}

void plx_byte_stream_close(plx_byte_stream *stream) {
    if (stream && stream->is_gzip) inflateEnd(&stream->zlib);
    free(stream);
}

static plx_status refuse(const plx_byte_stream *self, const char *how, plx_error *err) {
    return plx_fail(err, PLX_ERR_FORMAT, "%s: the gzip data is %s after %zu bytes", self->path, how,
                    self->n_given);
}

static plx_status unpack(plx_byte_stream *self, char *bytes, size_t size, size_t *count,
                         plx_error *err) {
    z_stream *z = &self->zlib;
    /* Tapes and some archivers pad a file with zeros. */
    for (; !self->is_in_member && z->avail_in && !*z->next_in; z->avail_in--) z->next_in++;
    if (!self->is_in_member && !z->avail_in) return PLX_OK;
    z->next_out = (Bytef *)bytes;
    z->avail_out = (uInt)plx_min(size, INT32_MAX);
    int code = inflate(z, Z_NO_FLUSH);
    *count = (size_t)((char *)z->next_out - bytes);
    self->n_given += *count;
    self->is_in_member = code != Z_STREAM_END;
    if (code == Z_STREAM_END) code = inflateReset(z);
    if (code == Z_MEM_ERROR) return plx_fail_memory(err);
    if (code == Z_BUF_ERROR) return refuse(self, "cut short", err);
    return code == Z_OK ? PLX_OK : refuse(self, "damaged", err);
}

plx_status plx_byte_stream_read(plx_byte_stream *stream, char *bytes, size_t size, size_t *count,
                                plx_error *err) {
    z_stream *z = &stream->zlib;
    for (*count = 0; size && !*count;) {
        size_t n_ready = z->avail_in;
        if (!n_ready) PLX_TRY(fill(stream, &n_ready, err));
        if (!n_ready && !stream->is_in_member) break;
        if (stream->is_gzip) {
            PLX_TRY(unpack(stream, bytes, size, count, err));
            continue;
        }
        *count = plx_min(size, n_ready);
        memcpy(bytes, z->next_in, *count);
        z->next_in += *count;
        z->avail_in -= (uInt)*count;
    }
    return PLX_OK;
}
