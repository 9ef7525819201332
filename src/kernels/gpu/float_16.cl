/* A step's two kernels for about eight batches of 256 at once. */
#include "kernels/gpu/prelude.h"

enum { GROUP_ROWS = 16, SIDE = 32 };

#include "kernels/gpu/pass.h"
#include "kernels/gpu/update.h"
