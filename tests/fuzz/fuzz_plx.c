#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fuzz/fuzz.h"

/* The checksum at the end is put right, or no changed byte would get past it. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t sum;
    uint8_t *mended = size >= sizeof sum ? malloc(size) : NULL;
    if (mended) {
        sum = (uint32_t)crc32_z(0, bytes, size - sizeof sum);
        memcpy(mended, bytes, size);
        memcpy(mended + size - sizeof sum, &sum, sizeof sum);
    }
    fuzz_model(mended ? mended : bytes, size);
    free(mended);
    return 0;
}
