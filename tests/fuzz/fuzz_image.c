#include <stdlib.h>

#include "cli/images/image.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    plx_image image;
    plx_error err = {0};
    plx_status status = read_image(&image, fuzz_file(bytes, size), ON_WHITE, &err);
    if (status == PLX_OK ? !image.pixels : err.status != status || !*err.message) abort();
    free_image(&image);
    return 0;
}
