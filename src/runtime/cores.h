/* How many cores the process may use. */
#ifndef PLX_RUNTIME_CORES_H
#define PLX_RUNTIME_CORES_H

#include <stddef.h>

/* Those of its affinity mask, or fewer under a container's quota. */
size_t plx_usable_cores(void);

/* The least CPU quota of the process's control group and those above it, in cores, rounded up; or
 * SIZE_MAX. `root` precedes /proc and /sys. */
size_t plx_cpu_quota(const char *root);

#endif
