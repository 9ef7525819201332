/* Picks the instruction set at run time. */
#include "kernels/cpu/net.h"

const plx_kernels *plx_kernels_at(size_t index) {
#if defined(__x86_64__)
    bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        !index--)
        return &plx_kernels_avx512;
    if (has_avx2 && !index--) return &plx_kernels_avx2;
#elif defined(__aarch64__)
    if (!index--) return &plx_kernels_neon;
#endif
    return index ? NULL : &plx_kernels_portable;
}

/* 0 for an unknown name. */
static size_t rank_of(const char *isa) {
    static const char *const rising[] = {"portable", "neon", "avx2", "avx512"};
    size_t rank = PLX_COUNT_OF(rising);
    while (rank && strcmp(isa, rising[rank - 1]) != 0) rank--;
    return rank;
}

const plx_kernels *plx_kernels_best(void) {
    const char *cap = getenv("PLEXA_ISA");
    const plx_kernels *kernels;
    for (size_t i = 0; (kernels = plx_kernels_at(i)); i++)
        if (!cap || !*cap || rank_of(kernels->isa) <= rank_of(cap)) break;
    return kernels;
}
