/* A step's two kernels for few rows in all. */
#include "kernels/gpu/prelude.h"

enum { GROUP_ROWS = 8, SIDE = 32 };

#include "kernels/gpu/pass.h"
#include "kernels/gpu/update.h"
