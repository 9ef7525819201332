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

static plx_status pour(plx_byte_stream *stream, plx_input *input, plx_error *err) {
    char *bytes = NULL;
    size_t capacity = 0, count;
    do {
        if (input->size > (uint64_t)PLX_MOST_STREAMED_GIB << 30)
            return plx_fail(err, PLX_ERR_LIMIT,
                            "%s: a pipe or gzip file may hold %d GiB; save it as a plain file",
                            input->path, PLX_MOST_STREAMED_GIB);
        if (!plx_reserve(&bytes, &capacity, input->size + BLOCK)) return plx_fail_memory(err);
        input->bytes = bytes;
        PLX_TRY(plx_byte_stream_read(stream, bytes + input->size, BLOCK, &count, err));
        input->size += count;
    } while (count);
    return PLX_OK;
}

/* Closes the descriptor. */
static plx_status load(int descriptor, bool may_map, plx_input *input, plx_error *err) {
    struct stat about;
    unsigned char magic[2];
    if (may_map && fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0 &&
        pread(descriptor, magic, 2, 0) == 2 && !(magic[0] == 0x1f && magic[1] == 0x8b)) {
        void *bytes = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        plx_status status = bytes == MAP_FAILED ? plx_fail_file(err, "read", input->path) : PLX_OK;
        close(descriptor);
        PLX_TRY(status);
        input->bytes = bytes, input->size = (size_t)about.st_size, input->is_mapped = true;
        return PLX_OK;
    }
    plx_byte_stream *stream;
    plx_status status = plx_byte_stream_open(&stream, descriptor, input->path, err);
    if (status == PLX_OK) status = pour(stream, input, err);
    plx_byte_stream_close(stream);
    close(descriptor);
    return status;
}

plx_status plx_input_open(plx_input **out, const char *path, plx_error *err) {
    *out = NULL;
    if (!path) return plx_fail(err, PLX_ERR_ARGUMENT, "no file is named");
    bool is_standard = strcmp(path, "-") == 0;
    const char *name = is_standard ? "standard input" : path;
    plx_input *input = plx_calloc(1, sizeof *input + strlen(name) + 1);
    if (!input) return plx_fail_memory(err);
    memcpy(input->path, name, strlen(name) + 1);
    int descriptor =
        is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    plx_status status = descriptor < 0 ? plx_fail_file(err, "read", name)
                                       : load(descriptor, !is_standard, input, err);
    if (status == PLX_OK)
        *out = input;
    else
        plx_input_close(input);
    return status;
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
    char *from = (char *)input->bytes, *text = NULL;
    size_t n_left = input->size, size = 0, capacity = 0;
    int code = E2BIG;
    while (code == E2BIG && plx_reserve(&text, &capacity, size + n_left + BLOCK)) {
        char *to = text + size;
        size_t room = capacity - size;
        code = iconv(converter, &from, &n_left, &to, &room) == (size_t)-1 ? errno : 0;
        /* Some encodings hold a letter back, in case an accent follows. */
        if (!code) code = iconv(converter, NULL, NULL, &to, &room) == (size_t)-1 ? errno : 0;
        size = (size_t)(to - text);
    }
    iconv_close(converter);
    if (!code) {
        release_bytes(input);
        input->bytes = text, input->size = size, input->is_mapped = false;
        return PLX_OK;
    }
    size_t line = 1;
    for (size_t i = 0; i < size; i++) line += text[i] == '\n';
    free(text);
    if (code == E2BIG) return plx_fail_memory(err);
    return plx_fail(err, PLX_ERR_FORMAT, "%s:%zu: byte %zu is not %.60s; check --encoding",
                    input->path, line, input->size - n_left + 1, encoding);
}

void plx_input_close(void *input) {
    if (input) release_bytes(input);
    free(input);
}
