/* What hosts and kernels both know. A header of such structures starts by including this one. */
#ifndef PLX_KERNELS_GPU_SHARED_H
#define PLX_KERNELS_GPU_SHARED_H

#ifndef PLX_ON_GPU
#include <stdint.h>
#endif

/* A place in the arena, in words of 4 bytes. 0 is none. */
typedef uint64_t plx_offset __attribute__((aligned(8)));

enum { PLX_GROUP = 256 }; /* work-items in a group */

#endif
