#ifdef __x86_64__
#if !defined(__AVX2__) || !defined(__FMA__)
#error "this file needs -mavx2 -mfma"
#endif
#define ISA avx2
#define VF_LANES 8
#define REGISTERS 16
#include "backend/cpu/kernels/table.h"
#endif
