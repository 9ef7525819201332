/* For tests/gpu/test_NAME.c. CTest runs each such program three times: on OpenCL, on CUDA (through
 * a stand-in driver where there is no card) and under Oclgrind, where any report is a failure. */
#ifndef TESTS_SUPPORT_GPU_H
#define TESTS_SUPPORT_GPU_H

#include "support/check.h"

/* The name of the device under test. Without that device, it skips the test and says why. */
const char *gpu_under_test(void);

/* Oclgrind is thousands of times slower, so it gets a few tiny cases. */
bool under_oclgrind(void);

#endif
