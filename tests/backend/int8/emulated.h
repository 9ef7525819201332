/* QEMU has no VNNI. SIMDe's intrinsics in plain C stand in, so that any x86 checks those kernels.
 */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/permutex2var.h>
#include <simde/x86/avx512/setzero.h>

#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

#ifndef _mm512_cvtps_epi32 /* SIMDe 0.7 lacks it */
#define _mm512_cvtps_epi32(x)                                                                      \
    __extension__({                                                                                \
        vi whole;                                                                                  \
        for (int i = 0; i < 16; i++) whole[i] = (int32_t)lrintf((x)[i]);                           \
        whole;                                                                                     \
    })
#endif
