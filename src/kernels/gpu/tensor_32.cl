/* A step's two kernels for many nets at once, on tensor cores. */
#include "kernels/gpu/prelude.h"

#define ON_TENSOR_CORES
enum { GROUP_ROWS = 32, SIDE = 64 };

#include "kernels/gpu/pass.h"
#include "kernels/gpu/update.h"
