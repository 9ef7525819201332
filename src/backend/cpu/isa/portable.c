/* The compiler's generic vectors, which become whatever the processor's baseline has. */
#define ISA portable
#define VF_LANES 4
#define REGISTERS 16
#include "backend/cpu/kernels/table.h"
