#ifdef __x86_64__
#if !defined(__AVX512F__) || !defined(__AVX512DQ__) || !defined(__FMA__)
#error "this file needs -mavx512f -mavx512dq -mfma"
#endif
#define ISA avx512
#define VF_LANES 16
#define REGISTERS 32
#include "backend/cpu/kernels/table.h"
#endif
