/* Integer operations on vec.h's vectors, for the int8 kernels.
 *
 * A lane of 32 bits holds VI_DEPTH operands. vi_dot adds their products to its sum, exactly, so
 * every instruction set gives the same bits. AVX2 adds the products of bytes in pairs, in 16 bits,
 * so each such pair of weights must sum to within +-128. */
#ifndef PLX_MATH_VEC_INT_H
#define PLX_MATH_VEC_INT_H

#include "math/vec.h"

typedef vmask vi;
typedef int32_t vi_unaligned __attribute__((vector_size(4 * VF_LANES), aligned(4)));

PLX_INLINE vi vi_set(int32_t x) { return x + (vi){0}; }
PLX_INLINE vi vi_load(const int32_t *from) { return *(const vi_unaligned *)from; }
PLX_INLINE void vi_store(int32_t *to, vi x) { *(vi_unaligned *)to = x; }
PLX_INLINE vi vi_select(vmask which, vi yes, vi no) { return (which & yes) | (~which & no); }

/* An operand is a value from 0 to 255, less VI_ZERO. */
#if defined(VI_VNNI) && VF_LANES == 16
typedef uint8_t vi_operand;
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) {
    return (vi)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)x, (__m512i)w);
}
#elif defined(VI_VNNI)
typedef uint8_t vi_operand;
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) {
    return (vi)_mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)x, (__m256i)w);
}
#elif VF_LANES == 8
typedef uint8_t vi_operand;
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) {
    return sum + (vi)_mm256_madd_epi16(_mm256_maddubs_epi16((__m256i)x, (__m256i)w),
                                       _mm256_set1_epi16(1));
}
#elif defined(VI_NEON_DOT)
typedef int8_t vi_operand;
#define VI_ZERO 128
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) { return vdotq_s32(sum, (int8x16_t)x, (int8x16_t)w); }
#elif defined(VF_NEON)
typedef int16_t vi_operand;
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) {
    int16x8_t a = (int16x8_t)x, b = (int16x8_t)w;
    return sum + vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
#else
typedef int32_t vi_operand;
PLX_INLINE vi vi_dot(vi sum, vi x, vi w) { return sum + x * w; }
#endif

#define VI_DEPTH (4 / sizeof(vi_operand))
#ifndef VI_ZERO
#define VI_ZERO 0
#endif

/* vi_round goes to the nearest, and to even at a tie. vi_look_up reads a table of 32. */
#if VF_LANES == 16
PLX_INLINE vi vi_clamp(vi x, vi top) {
    return (vi)_mm512_min_epi32(_mm512_max_epi32((__m512i)x, _mm512_setzero_si512()), (__m512i)top);
}
PLX_INLINE vi vi_round(vf x) { return (vi)_mm512_cvtps_epi32(x); }
PLX_INLINE vi vi_look_up(const int32_t *table, vi i) {
    return (vi)_mm512_permutex2var_epi32((__m512i)vi_load(table), (__m512i)i,
                                         (__m512i)vi_load(table + 16));
}
#elif VF_LANES == 8 && defined(__AVX2__)
PLX_INLINE vi vi_clamp(vi x, vi top) {
    return (vi)_mm256_min_epi32(_mm256_max_epi32((__m256i)x, _mm256_setzero_si256()), (__m256i)top);
}
PLX_INLINE vi vi_round(vf x) { return (vi)_mm256_cvtps_epi32(x); }
PLX_INLINE vf vi_look_up_16(const int32_t *table, vi i) {
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps((vf)vi_load(table), (__m256i)i),
                            _mm256_permutevar8x32_ps((vf)vi_load(table + 8), (__m256i)i),
                            (vf)((vbits)i << 28));
}
PLX_INLINE vi vi_look_up(const int32_t *table, vi i) {
    return (vi)_mm256_blendv_ps(vi_look_up_16(table, i), vi_look_up_16(table + 16, i),
                                (vf)((vbits)i << 27));
}
#else
PLX_INLINE vi vi_clamp(vi x, vi top) { return vi_select(x > top, top, x & (x > 0)); }
PLX_INLINE vi vi_round(vf x) {
#ifdef VF_NEON
    return vcvtnq_s32_f32(x);
#else
    vi whole = {0};
    for (int i = 0; i < VF_LANES; i++) whole[i] = (int32_t)lrintf(x[i]);
    return whole;
#endif
}
PLX_INLINE vi vi_look_up(const int32_t *table, vi i) {
#define VI_ENTRY(lane) table[i[lane]]
    return (vi){VF_EACH(VI_ENTRY)};
}
#endif

/* Stores values from 0 to 255 as operands. */
PLX_INLINE void vi_store_operands(vi_operand *to, vi x) {
#if VF_LANES == 8 && defined(__AVX2__)
    __m128i narrow = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)x),
                                     _mm256_extracti128_si256((__m256i)x, 1));
    narrow = _mm_packus_epi16(narrow, narrow);
#else
    typedef vi_operand operands __attribute__((vector_size(VF_LANES * sizeof(vi_operand))));
    operands narrow = __builtin_convertvector(x - VI_ZERO, operands);
#endif
    memcpy(to, &narrow, VF_LANES * sizeof *to);
}

#endif
