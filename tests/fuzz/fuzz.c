#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char *fuzz_file(const uint8_t *bytes, size_t size) {
    static int file = -1;
    static char path[40];
    if (file < 0) file = memfd_create("fuzz", 0);
    if (ftruncate(file, (off_t)size) != 0 || pwrite(file, bytes, size, 0) != (ssize_t)size) abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    return path;
}

bool fuzz_check(plx_status status, const plx_error *err) {
    if (status != PLX_OK && (err->status != status || !*err->message)) abort();
    return status == PLX_OK;
}

void fuzz_data(const uint8_t *bytes, size_t size) {
    plx_data *data;
    plx_error err = {0};
    fuzz_check(plx_data_open(&data, fuzz_file(bytes, size), NULL, &err), &err);
    if (data) fuzz_check(plx_data_export(data, "/dev/null", "csv", NULL, &err), &err);
    plx_data_destroy(data);
}
