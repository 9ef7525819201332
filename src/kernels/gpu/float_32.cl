/* A step's two kernels for many nets at once. */
#include "kernels/gpu/prelude.h"

enum { GROUP_ROWS = 32, SIDE = 64 };

#include "kernels/gpu/pass.h"
#include "kernels/gpu/update.h"
