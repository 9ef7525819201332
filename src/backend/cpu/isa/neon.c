#ifdef __aarch64__
#define ISA neon
#define VF_NEON
#define VF_LANES 4
#define REGISTERS 32
#include "backend/cpu/kernels/table.h"
#endif
