#include "formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/causes.h"
#include "core/memory.h"
#include "formats/byte_stream.h"

enum { BLOCK = 1 << 18 };

static void release_bytes(plx_input *input) {
    if (input->is_mapped)
        munmap((void *)input->bytes, input->size);
    else
        free((void *)input->bytes);
}

typedef struct decoder {
    const char *encoding; /* NULL for none */
    iconv_t converter;
    size_t n_read, n_lines; /* what it has translated */
    char cut[16];           /* a character that the last read has cut */
    size_t n_cut;
} decoder;

typedef struct plx_input_source {
    int descriptor;
    size_t file_size; /* if it can be mapped; else 0 */
    plx_byte_stream *stream;
    size_t capacity;
    decoder decoder;
} plx_input_source;

static void close_source(plx_input *input) {
    plx_input_source *source = input->source;
    if (!source) return;
    plx_byte_stream_close(source->stream);
    if (source->descriptor >= 0) close(source->descriptor);
    if (source->decoder.encoding) iconv_close(source->decoder.converter);
    free(source);
    input->source = NULL;
}

/* Translates the bytes from `start` on. */
static plx_status decode(plx_input *input, decoder *d, size_t start, bool is_last, plx_error *err) {
    char *from = (char *)input->bytes + start, *text = NULL;
    size_t n_left = input->size - start, size = start, capacity = 0;
    int code = E2BIG;
    while (code == E2BIG && plx_reserve(&text, &capacity, size + n_left + BLOCK)) {
        char *to = text + size;
        size_t room = capacity - size;
        code = iconv(d->converter, &from, &n_left, &to, &room) == (size_t)-1 ? errno : 0;
        /* Some encodings hold a letter back, in case an accent follows. */
        if (!code && is_last)
            code = iconv(d->converter, NULL, NULL, &to, &room) == (size_t)-1 ? errno : 0;
        size = (size_t)(to - text);
    }
    for (size_t i = start; i < size; i++) d->n_lines += text[i] == '\n';
    d->n_read += input->size - start - n_left;
    if (code && (code != EINVAL || is_last || n_left > sizeof d->cut)) {
        free(text);
        if (code == E2BIG) return plx_fail_memory(err);
        return plx_fail(err, PLX_ERR_FORMAT, "%s:%zu: byte %zu is not %.60s; check --encoding",
                        input->path, d->n_lines + 1, d->n_read + 1, d->encoding);
    }
    memcpy(d->cut, from, d->n_cut = n_left);
    memcpy(text, input->bytes, start);
    release_bytes(input);
    input->bytes = text, input->size = size, input->is_mapped = false;
    if (input->source) input->source->capacity = capacity;
    return PLX_OK;
}

static plx_status pour(plx_input *input, size_t size, plx_error *err) {
    plx_input_source *source = input->source;
    decoder *d = &source->decoder;
    size_t start = input->size, count = 1;
    if (!source->stream)
        PLX_TRY(plx_byte_stream_open(&source->stream, source->descriptor, input->path, err));
    while (count && input->size - start < size) {
        char *bytes = (char *)input->bytes;
        if (input->size > (uint64_t)PLX_MAX_STREAMED_GIB << 30)
            return plx_fail(err, PLX_ERR_LIMIT,
                            "%s: a pipe or gzip file may hold %d GiB; save it as a plain file",
                            input->path, PLX_MAX_STREAMED_GIB);
        if (!plx_reserve(&bytes, &source->capacity, input->size + d->n_cut + BLOCK))
            return plx_fail_memory(err);
        input->bytes = bytes;
        memcpy(bytes + input->size, d->cut, d->n_cut);
        input->size += d->n_cut;
        d->n_cut = 0;
        PLX_TRY(plx_byte_stream_read(source->stream, bytes + input->size, BLOCK, &count, err));
        input->size += count;
    }
    if (d->encoding) PLX_TRY(decode(input, d, start, !count, err));
    if (!count) close_source(input);
    return PLX_OK;
}

plx_status plx_input_advance(plx_input *input, size_t start, size_t end, size_t size,
                             plx_error *err) {
    memmove((char *)input->bytes + start, input->bytes + end, input->size - end);
    input->size -= end - start;
    input->n_dropped += end - start;
    return pour(input, size, err);
}

plx_status plx_input_read_rest(plx_input *input, plx_error *err) {
    const plx_input_source *source = input->source;
    if (!source) return PLX_OK;
    if (!source->file_size) return pour(input, SIZE_MAX, err);
    void *bytes = mmap(NULL, source->file_size, PROT_READ, MAP_PRIVATE, source->descriptor, 0);
    if (bytes == MAP_FAILED) return plx_fail_file(err, "read", input->path);
    release_bytes(input);
    input->bytes = bytes, input->size = source->file_size, input->is_mapped = true;
    close_source(input);
    return PLX_OK;
}

static plx_status open_source(plx_input *input, const char *path, size_t size, plx_error *err) {
    plx_input_source *source = input->source = plx_calloc(1, sizeof *source);
    if (!source) return plx_fail_memory(err);
    source->descriptor =
        path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (source->descriptor < 0) return plx_fail_file(err, "read", input->path);
    struct stat about;
    unsigned char magic[2];
    if (path && fstat(source->descriptor, &about) == 0 && S_ISREG(about.st_mode) &&
        pread(source->descriptor, magic, 2, 0) == 2 && !(magic[0] == 0x1f && magic[1] == 0x8b))
        source->file_size = (size_t)about.st_size;
    return source->file_size && source->file_size <= size ? plx_input_read_rest(input, err)
                                                          : pour(input, size, err);
}

plx_status plx_input_open_start(plx_input **out, const char *path, size_t size, plx_error *err) {
    *out = NULL;
    if (!path) return plx_fail(err, PLX_ERR_ARGUMENT, "no file is named");
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    plx_input *input = plx_calloc(1, sizeof *input + strlen(name) + 1);
    if (!input) return plx_fail_memory(err);
    memcpy(input->path, name, strlen(name) + 1);
    plx_status status = open_source(input, is_standard ? NULL : path, size, err);
    if (status == PLX_OK)
        *out = input;
    else
        plx_input_close(input);
    return status;
}

plx_status plx_input_open(plx_input **out, const char *path, plx_error *err) {
    return plx_input_open_start(out, path, SIZE_MAX, err);
}

size_t plx_input_bom_size(const plx_input *input) {
    return input->size >= 3 && memcmp(input->bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

plx_status plx_input_decode(plx_input *input, const char *encoding, plx_error *err) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1 && errno == ENOMEM) return plx_fail_memory(err);
    if ((intptr_t)converter == -1)
        return plx_fail(err, PLX_ERR_ARGUMENT, "unknown encoding \"%.60s\"; iconv -l lists them",
                        encoding);
    decoder whole, *d = input->source ? &input->source->decoder : &whole;
    *d = (decoder){.encoding = encoding, .converter = converter};
    plx_status status = decode(input, d, 0, !input->source, err);
    if (!input->source) iconv_close(converter);
    return status;
}

void plx_input_close(void *input) {
    if (!input) return;
    close_source(input);
    release_bytes(input);
    free(input);
}
