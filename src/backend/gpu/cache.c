/* An entry is its bytes and then their CRC-32. */
#include "backend/gpu/cache.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* FNV-1a. */
uint64_t plx_cache_key(uint64_t key, const char *text) {
    key ^= 0xcbf29ce484222325u;
    for (; *text; text++) key = (key ^ (unsigned char)*text) * 0x100000001b3u;
    return key;
}

static bool path_of(char *path, uint64_t key, const char *ending) {
    const char *folder = getenv("PLEXA_CACHE"), *below = "";
    if (!folder && (folder = getenv("XDG_CACHE_HOME")) && *folder)
        below = "/plexa";
    else if (!getenv("PLEXA_CACHE"))
        folder = getenv("HOME"), below = "/.cache/plexa";
    return folder && *folder &&
           snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 "%s", folder, below, key, ending) < PATH_MAX;
}

unsigned char *plx_cache_fetch(uint64_t key, size_t *size) {
    char path[PATH_MAX];
    struct stat status;
    uint32_t sum;
    FILE *file = path_of(path, key, ".bin") ? fopen(path, "rbe") : NULL;
    if (!file) return NULL;
    unsigned char *bytes = NULL;
    if (fstat(fileno(file), &status) == 0 && (size_t)status.st_size > sizeof sum)
        bytes = malloc(*size = (size_t)status.st_size - sizeof sum);
    bool is_whole = bytes && fread(bytes, *size, 1, file) && fread(&sum, sizeof sum, 1, file) &&
                    sum == crc32_z(0, bytes, *size);
    fclose(file);
    if (!is_whole) free(bytes);
    return is_whole ? bytes : NULL;
}

void plx_cache_keep(uint64_t key, const unsigned char *bytes, size_t size) {
    char path[PATH_MAX], temporary[PATH_MAX];
    if (!path_of(path, key, ".bin") || !path_of(temporary, key, ".XXXXXX")) return;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    int file = mkstemp(temporary);
    if (file < 0) return;
    uint32_t sum = (uint32_t)crc32_z(0, bytes, size);
    bool is_whole =
        write(file, bytes, size) == (ssize_t)size && write(file, &sum, sizeof sum) == sizeof sum;
    if (close(file) != 0 || !is_whole || rename(temporary, path) != 0) unlink(temporary);
}
