#include "support/gpu.h"

#include <stdlib.h>

#include "backend/gpu/device.h"

const char *gpu_under_test(void) {
    const char *device = getenv("PLEXA_TEST_GPU");
    plx_gpu *gpu;
    plx_error why;
    if (!device) device = "opencl";
    plx_status status = plx_gpu_open(&gpu, device, PLX_BUMP, &why);
    plx_gpu_close(gpu);
    if (status == PLX_OK) return device;
    print_message("Skipped: %s\n", why.message);
    assert_int_equal(status, PLX_ERR_UNSUPPORTED);
    skip();
    return NULL;
}

bool under_oclgrind(void) { return getenv("OCLGRIND_DATA_RACES"); }
