/* `vf`, a vector of floats, and single operations on it. This is the only home of intrinsics.
 *
 * A file defines VF_LANES before it includes this header; without that, vf is one float and the
 * same text builds as scalar C, OpenCL C and CUDA C. Arithmetic and comparisons are C's own
 * operators. The build turns contraction off, so a multiply-add is fused only where vf_fma says so.
 */
#ifndef PLX_MATH_VEC_H
#define PLX_MATH_VEC_H

/* For GPU code, backend/gpu/kernels/prelude.h supplies these. */
#ifndef PLX_ON_GPU
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PLX_INLINE static inline __attribute__((always_inline))
#define PLX_FUNCTION static inline
#define PLX_GLOBAL
#endif

#ifndef VF_LANES
typedef float vf;
typedef int vmask;
PLX_INLINE vf vf_set(float x) { return x; }
PLX_INLINE vf vf_select(vmask which, vf yes, vf no) { return which ? yes : no; }
PLX_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
PLX_INLINE vf vf_abs(vf x) { return fabsf(x); }
PLX_INLINE vf vf_sqrt(vf x) { return sqrtf(x); }
PLX_INLINE vf vf_at_most(vf x, vf limit) { return x > limit ? limit : x; }
PLX_INLINE vf vf_at_least(vf x, vf limit) { return x < limit ? limit : x; }
#else

typedef float vf __attribute__((vector_size(4 * VF_LANES)));
typedef int32_t vmask __attribute__((vector_size(4 * VF_LANES)));
typedef uint32_t vbits __attribute__((vector_size(4 * VF_LANES)));
typedef float vf_unaligned __attribute__((vector_size(4 * VF_LANES), aligned(4)));

#define PLX_UNROLL _Pragma("GCC unroll 16")

/* VF_EACH(F) lists F(0), F(1)... for each lane. */
#define VF_FOUR(F, first) F((first)), F((first) + 1), F((first) + 2), F((first) + 3)
#if VF_LANES == 16
#define VF_EACH(F) VF_FOUR(F, 0), VF_FOUR(F, 4), VF_FOUR(F, 8), VF_FOUR(F, 12)
#elif VF_LANES == 8
#define VF_EACH(F) VF_FOUR(F, 0), VF_FOUR(F, 4)
#else
#define VF_EACH(F) VF_FOUR(F, 0)
#endif

#ifdef __clang__
#define VF_SHUFFLE(a, b, F) __builtin_shufflevector(a, b, VF_EACH(F))
#else
#define VF_SHUFFLE(a, b, F) __builtin_shuffle(a, b, (vmask){VF_EACH(F)})
#endif

PLX_INLINE vf vf_set(float x) { return x - (vf){0}; }
PLX_INLINE vf vf_load(const float *from) { return *(const vf_unaligned *)from; }
PLX_INLINE void vf_store(float *to, vf x) { *(vf_unaligned *)to = x; }
PLX_INLINE vf vf_abs(vf x) { return (vf)((vmask)x & INT32_MAX); }
PLX_INLINE vf vf_select(vmask which, vf yes, vf no) {
    return (vf)((which & (vmask)yes) | (~which & (vmask)no));
}

/* vf_at_most and vf_at_least pass a NaN in x on. vf_bits has a bit for each lane that is set. */
#if VF_LANES == 16 && defined(__AVX512F__)
#include <immintrin.h>
PLX_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm512_fmadd_ps(a, b, c); }
PLX_INLINE vf vf_sqrt(vf x) { return _mm512_sqrt_ps(x); }
PLX_INLINE vf vf_at_most(vf x, vf limit) { return _mm512_min_ps(limit, x); }
PLX_INLINE vf vf_at_least(vf x, vf limit) { return _mm512_max_ps(limit, x); }
PLX_INLINE unsigned vf_bits(vmask m) { return _mm512_test_epi32_mask((__m512i)m, (__m512i)m); }
PLX_INLINE vf vf_load_bytes(const uint8_t *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from)));
}
#elif VF_LANES == 8 && defined(__AVX2__)
#include <immintrin.h>
PLX_INLINE vf vf_fma(vf a, vf b, vf c) { return _mm256_fmadd_ps(a, b, c); }
PLX_INLINE vf vf_sqrt(vf x) { return _mm256_sqrt_ps(x); }
PLX_INLINE vf vf_at_most(vf x, vf limit) { return _mm256_min_ps(limit, x); }
PLX_INLINE vf vf_at_least(vf x, vf limit) { return _mm256_max_ps(limit, x); }
PLX_INLINE unsigned vf_bits(vmask m) { return (unsigned)_mm256_movemask_ps((vf)m); }
PLX_INLINE vf vf_load_bytes(const uint8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}
#else
#ifdef VF_NEON
#include <arm_neon.h>
PLX_INLINE vf vf_fma(vf a, vf b, vf c) { return vfmaq_f32(c, a, b); }
PLX_INLINE vf vf_sqrt(vf x) { return vsqrtq_f32(x); }
#else
PLX_INLINE vf vf_fma(vf a, vf b, vf c) { return a * b + c; }
PLX_INLINE vf vf_sqrt(vf x) {
    for (int i = 0; i < VF_LANES; i++) x[i] = sqrtf(x[i]);
    return x;
}
#endif
PLX_INLINE vf vf_at_most(vf x, vf limit) { return vf_select(x > limit, limit, x); }
PLX_INLINE vf vf_at_least(vf x, vf limit) { return vf_select(x < limit, limit, x); }
PLX_INLINE unsigned vf_bits(vmask m) {
    unsigned bits = 0;
    for (int i = 0; i < VF_LANES; i++) bits |= (unsigned)(m[i] & 1) << i;
    return bits;
}
PLX_INLINE vf vf_load_bytes(const uint8_t *from) {
#define BYTE(i) (float)from[i]
    return (vf){VF_EACH(BYTE)};
#undef BYTE
}
#endif

/* Numbers of 16 bits, widened; and the floats at some places, each below 2^31. */
#if VF_LANES == 16 && defined(__AVX512F__)
PLX_INLINE vbits vbits_load_halves(const uint16_t *from) {
    return (vbits)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)from));
}
PLX_INLINE vf vf_gather(const float *from, vbits places) {
    return _mm512_i32gather_ps((__m512i)places, from, 4);
}
#elif VF_LANES == 8 && defined(__AVX2__)
PLX_INLINE vbits vbits_load_halves(const uint16_t *from) {
    return (vbits)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)from));
}
PLX_INLINE vf vf_gather(const float *from, vbits places) {
    return _mm256_i32gather_ps(from, (__m256i)places, 4);
}
#else
#define HALF(i) from[i]
PLX_INLINE vbits vbits_load_halves(const uint16_t *from) { return (vbits){VF_EACH(HALF)}; }
#undef HALF
#define PLACE(i) from[places[i]]
PLX_INLINE vf vf_gather(const float *from, vbits places) { return (vf){VF_EACH(PLACE)}; }
#undef PLACE
#endif

PLX_INLINE vmask vf_mask(unsigned bits) {
#define BIT(i) (1 << (i))
    return ((vmask){VF_EACH(BIT)} & (int32_t)bits) != 0;
#undef BIT
}

/* The first `count` lanes, up to all of them. The other lanes load as 0, and no memory beyond is
 * touched. */
#if VF_LANES == 16 && defined(__AVX512F__)
PLX_INLINE vf vf_load_part(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}
PLX_INLINE void vf_store_part(float *to, vf x, size_t count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), x);
}
#elif VF_LANES == 8 && defined(__AVX2__)
PLX_INLINE vf vf_load_part(const float *from, size_t count) {
    return _mm256_maskload_ps(from, (__m256i)vf_mask((1u << count) - 1));
}
/* AVX2's masked store is microcoded, and slow, on AMD's processors. */
PLX_INLINE void vf_store_part(float *to, vf x, size_t count) {
    __m128 rest = _mm256_castps256_ps128(x);
    if (count == VF_LANES) vf_store(to, x);
    if (count & 4) _mm_storeu_ps(to, rest), rest = _mm256_extractf128_ps(x, 1), to += 4;
    if (count & 2) memcpy(to, &rest, 2 * sizeof *to), rest = _mm_movehl_ps(rest, rest), to += 2;
    if (count & 1) _mm_store_ss(to, rest);
}
#else
PLX_INLINE vf vf_load_part(const float *from, size_t count) {
    if (count == VF_LANES) return vf_load(from);
#define LANE(i) ((size_t)(i) < count ? from[i] : 0.0f)
    return (vf){VF_EACH(LANE)};
#undef LANE
}
PLX_INLINE void vf_store_part(float *to, vf x, size_t count) {
    if (count == VF_LANES) {
        vf_store(to, x);
        return;
    }
    PLX_UNROLL for (size_t i = 0; i < VF_LANES; i++) if (i < count) to[i] = x[i];
}
#endif

/* The high and the low words of each lane's product with a factor. */
PLX_INLINE vbits vbits_multiply(vbits x, uint32_t factor, vbits *low) {
    typedef uint64_t vwide __attribute__((vector_size(4 * VF_LANES)));
#if VF_LANES == 16 && defined(__AVX512F__)
#define TIMES(v) (vwide) _mm512_mul_epu32((__m512i)(v), _mm512_set1_epi64(factor))
#elif VF_LANES == 8 && defined(__AVX2__)
#define TIMES(v) (vwide) _mm256_mul_epu32((__m256i)(v), _mm256_set1_epi64x(factor))
#else
#define TIMES(v) (((v)&UINT32_MAX) * factor)
#endif
    vbits even = (vbits)TIMES((vwide)x), odd = (vbits)TIMES((vwide)x >> 32);
#undef TIMES
#define LOW_WORDS(i) ((i)&1 ? VF_LANES + (i)-1 : (i))
#define HIGH_WORDS(i) (LOW_WORDS(i) + 1)
    *low = VF_SHUFFLE(even, odd, LOW_WORDS);
    return VF_SHUFFLE(even, odd, HIGH_WORDS);
#undef LOW_WORDS
#undef HIGH_WORDS
}

/* Transposing and summing across go in rounds that pair vectors up. These are the lanes that each
 * round takes; all are single instructions on every instruction set. */
#define VF_FROM(second, lane) ((second) ? VF_LANES + (lane) : (lane))
#define VF_ZIP_LOW(i) VF_FROM((i)&1, ((i) & ~3) + ((i) >> 1 & 1))
#define VF_ZIP_HIGH(i) (VF_ZIP_LOW(i) + 2)
#define VF_PAIRS_LOW(i) VF_FROM((i)&2, (i) & ~2)
#define VF_PAIRS_HIGH(i) (VF_PAIRS_LOW(i) + 2)
#define VF_EVEN_QUADS(i) (((i) >> 2) * 8 + ((i)&3))
#define VF_ODD_QUADS(i) (VF_EVEN_QUADS(i) + 4)

PLX_INLINE void vf_transpose(vf rows[VF_LANES]) {
    vf next[VF_LANES];
    PLX_UNROLL for (int i = 0; i < VF_LANES; i += 4) {
        vf a = VF_SHUFFLE(rows[i], rows[i + 1], VF_ZIP_LOW);
        vf b = VF_SHUFFLE(rows[i], rows[i + 1], VF_ZIP_HIGH);
        vf c = VF_SHUFFLE(rows[i + 2], rows[i + 3], VF_ZIP_LOW);
        vf d = VF_SHUFFLE(rows[i + 2], rows[i + 3], VF_ZIP_HIGH);
        rows[i] = VF_SHUFFLE(a, c, VF_PAIRS_LOW);
        rows[i + 1] = VF_SHUFFLE(a, c, VF_PAIRS_HIGH);
        rows[i + 2] = VF_SHUFFLE(b, d, VF_PAIRS_LOW);
        rows[i + 3] = VF_SHUFFLE(b, d, VF_PAIRS_HIGH);
    }
    PLX_UNROLL for (int done = 4; done < VF_LANES; done *= 2) {
        PLX_UNROLL for (int i = 0; i < VF_LANES / 2; i++) {
            int from = VF_EVEN_QUADS(i);
            next[i] = VF_SHUFFLE(rows[from], rows[from + 4], VF_EVEN_QUADS);
            next[i + VF_LANES / 2] = VF_SHUFFLE(rows[from], rows[from + 4], VF_ODD_QUADS);
        }
        PLX_UNROLL for (int i = 0; i < VF_LANES; i++) rows[i] = next[i];
    }
}

/* Lane i of the result is the sum of the lanes of rows[i]. The rows are spent. */
PLX_INLINE vf vf_sum_each(vf rows[VF_LANES]) {
#define FOLD(count, LOW, HIGH)                                                                     \
    PLX_UNROLL for (int i = 0; i < (count); i++) {                                                 \
        rows[i] = VF_SHUFFLE(rows[2 * i], rows[2 * i + 1], LOW) +                                  \
                  VF_SHUFFLE(rows[2 * i], rows[2 * i + 1], HIGH);                                  \
    }
    FOLD(VF_LANES / 2, VF_ZIP_LOW, VF_ZIP_HIGH);
    FOLD(VF_LANES / 4, VF_PAIRS_LOW, VF_PAIRS_HIGH);
    FOLD(VF_LANES / 8, VF_EVEN_QUADS, VF_ODD_QUADS);
    FOLD(VF_LANES / 16, VF_EVEN_QUADS, VF_ODD_QUADS);
#undef FOLD
    return rows[0];
}

/* Folds the lanes into one with `join`, pairing those that lie 1, 2, 4 and 8 apart. */
#define VF_SWAP_1(i) ((i) ^ 1)
#define VF_SWAP_2(i) ((i) ^ 2)
#define VF_SWAP_4(i) (((i) ^ 4) % VF_LANES)
#define VF_SWAP_8(i) (((i) ^ 8) % VF_LANES)
PLX_INLINE float vf_fold(vf x, vf (*join)(vf, vf)) {
    if (VF_LANES > 8) x = join(x, VF_SHUFFLE(x, x, VF_SWAP_8));
    if (VF_LANES > 4) x = join(x, VF_SHUFFLE(x, x, VF_SWAP_4));
    x = join(x, VF_SHUFFLE(x, x, VF_SWAP_2));
    return join(x, VF_SHUFFLE(x, x, VF_SWAP_1))[0];
}
PLX_INLINE vf vf_add(vf a, vf b) { return a + b; }
PLX_INLINE float vf_sum(vf x) { return vf_fold(x, vf_add); }
PLX_INLINE float vf_greatest(vf x) { return vf_fold(x, vf_at_least); }
#endif

/* 1 / x for a finite x that is not 0, and the root of a finite x >= 0. AVX-512 divides slowly, so
 * it refines a 14-bit estimate by one Newton step, which is right to the last place or two. */
#if defined(VF_LANES) && VF_LANES == 16 && defined(__AVX512F__)
PLX_INLINE vf vf_inverse(vf x) {
    vf guess = _mm512_rcp14_ps(x);
    return vf_fma(vf_fma(-x, guess, vf_set(1.0f)), guess, guess);
}
PLX_INLINE vf vf_root(vf x) {
    vf guess = _mm512_rsqrt14_ps(vf_at_least(x, vf_set(FLT_MIN))), root = x * guess;
    return vf_fma(vf_fma(-root, root, x), 0.5f * guess, root);
}
#else
PLX_INLINE vf vf_inverse(vf x) { return 1.0f / x; }
PLX_INLINE vf vf_root(vf x) { return vf_sqrt(x); }
#endif

/* x - floor(x), and y 2^floor(x), where they are one instruction each. */
#if defined(VF_LANES) && VF_LANES == 16 && defined(__AVX512DQ__)
#define VF_HAS_SCALING
PLX_INLINE vf vf_fraction(vf x) {
    return _mm512_reduce_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
PLX_INLINE vf vf_scale(vf y, vf x) { return _mm512_scalef_ps(y, x); }
#endif

/* A multiply-add of single floats that rounds as vf_fma does. */
PLX_INLINE float vf_fma_one(float a, float b, float c) {
#if defined(VF_LANES) && (defined(__FMA__) || defined(VF_NEON))
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

#ifdef VF_LANES
/* Four floats on every instruction set, with a multiply-add that rounds as vf_fma does. */
typedef float vquad __attribute__((vector_size(16), aligned(4)));
PLX_INLINE vquad vquad_fma(vquad a, vquad b, vquad c) {
#if VF_LANES > 4 && defined(__FMA__)
    return _mm_fmadd_ps(a, b, c);
#elif VF_LANES == 4
    return vf_fma(a, b, c);
#else
    return a * b + c;
#endif
}
#endif

PLX_INLINE vf vf_choose(vmask which, float yes, float no) {
    return vf_select(which, vf_set(yes), vf_set(no));
}
PLX_INLINE vf vf_clip(vf x, float least, float most) {
    return vf_at_most(vf_at_least(x, vf_set(least)), vf_set(most));
}
PLX_INLINE vf vf_sign(vf x) {
    return vf_select(x > 0.0f, vf_set(1.0f), vf_choose(x < 0.0f, -1.0f, 0.0f));
}

#endif
