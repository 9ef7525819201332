/* Picks the int8 kernels at run time. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/int8.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#if defined(__x86_64__)
/* Clang 14 has no name for this feature. */
static bool has_avx_vnni(void) {
    unsigned a, b, c, d;
    return __get_cpuid_count(7, 1, &a, &b, &c, &d) && (a >> 4 & 1);
}
#endif

const plx_int8_kernels *plx_int8_kernels_at(size_t index) {
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512dq") &&
        !index--)
        return &plx_int8_kernels_avx512_vnni;
    if (has_avx2 && has_avx_vnni() && !index--) return &plx_int8_kernels_avx_vnni;
    if (has_avx2 && !index--) return &plx_int8_kernels_avx2;
#elif defined(__aarch64__)
    if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) && !index--) return &plx_int8_kernels_neon_dot;
    if (!index--) return &plx_int8_kernels_neon;
#endif
    return index ? NULL : &plx_int8_kernels_portable;
}

/* 0 for an unknown name. PLEXA_ISA has the float kernels' names, of which "avx512" allows all. */
static size_t rank_of(const char *isa) {
    static const char *const rising[] = {"portable", "neon",        "neon_dot", "avx2",
                                         "avx_vnni", "avx512_vnni", "avx512"};
    size_t rank = sizeof rising / sizeof *rising;
    while (rank && strcmp(isa, rising[rank - 1]) != 0) rank--;
    return rank;
}

const plx_int8_kernels *plx_int8_kernels_best(void) {
    const char *cap = getenv("PLEXA_ISA");
    const plx_int8_kernels *kernels;
    for (size_t i = 0; (kernels = plx_int8_kernels_at(i)); i++)
        if (!cap || !*cap || rank_of(kernels->isa) <= rank_of(cap)) break;
    return kernels;
}
