/* A file NAME.isa.c is compiled once for each instruction set, with ISA, VF_LANES and REGISTERS
 * defined by cmake/isa.cmake. It defines one table of kernels:
 *
 *   in its header:  PLX_ISA_DECLARE(plx_winner_kernels);
 *   in the file:    const plx_winner_kernels PLX_ISA_NAME(plx_winner_kernels) = {...};
 *   in a caller:    PLX_ISA_PICK(plx_winner_kernels, kernels->level), from plx_kernels_pick
 */
#ifndef PLX_KERNELS_CPU_ISA_H
#define PLX_KERNELS_CPU_ISA_H

typedef enum plx_isa { PLX_ISA_portable, PLX_ISA_neon, PLX_ISA_avx2, PLX_ISA_avx512 } plx_isa;

#define PLX_ISA_DECLARE(table)                                                                     \
    extern const table table##_portable, table##_neon, table##_avx2, table##_avx512

#define PLX_ISA_JOINED(prefix, name) prefix##_##name
#define PLX_ISA_JOIN(prefix, name) PLX_ISA_JOINED(prefix, name)
#define PLX_ISA_NAME(table) PLX_ISA_JOIN(table, ISA)

#if defined(__x86_64__)
#define PLX_ISA_PICK(table, level)                                                                 \
    ((level) == PLX_ISA_avx512 ? &table##_avx512                                                   \
     : (level) == PLX_ISA_avx2 ? &table##_avx2                                                     \
                               : &table##_portable)
#elif defined(__aarch64__)
#define PLX_ISA_PICK(table, level) ((level) == PLX_ISA_neon ? &table##_neon : &table##_portable)
#else
#define PLX_ISA_PICK(table, level) (&table##_portable)
#endif

#endif
