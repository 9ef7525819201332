/* A step's two kernels on tensor cores. */
#include "kernels/gpu/prelude.h"

#define ON_TENSOR_CORES
enum { GROUP_ROWS = 16, SIDE = 32 };

#include "kernels/gpu/pass.h"
#include "kernels/gpu/update.h"
