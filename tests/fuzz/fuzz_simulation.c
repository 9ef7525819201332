/* The description that a model file holds of a simulation. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "fuzz/fuzz.h"

/* The checksum at the end is put right, or no changed byte would get past it. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    uint32_t sum;
    uint8_t *mended = size >= sizeof sum ? malloc(size) : NULL;
    plx_simulation *sim;
    if (!mended) return 0;
    sum = (uint32_t)crc32_z(0, bytes, size - sizeof sum);
    memcpy(mended, bytes, size);
    memcpy(mended + size - sizeof sum, &sum, sizeof sum);
    if (plx_simulation_load(&sim, fuzz_file(mended, size), NULL, NULL) == PLX_OK)
        plx_simulation_step(sim, 2, NULL);
    plx_simulation_destroy(sim);
    free(mended);
    return 0;
}
