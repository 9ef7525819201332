/* Short cells, 16 bytes at a time, without branches on their length. These read up to
 * PLX_SHORT_REACH bytes past a cell's start. Every x86-64 has SSE2; elsewhere, cells are read byte
 * by byte. */
#ifndef PLX_FORMATS_CSV_SHORT_H
#define PLX_FORMATS_CSV_SHORT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { PLX_SHORT_REACH = 24 };

#ifdef __SSE2__
#include <emmintrin.h>

static inline __m128i plx_load_16(const void *at) { return _mm_loadu_si128(at); }

static inline unsigned plx_places_of(__m128i bytes, char wanted) {
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)));
}

/* All ones in the first `count` bytes. */
static inline __m128i plx_first_bytes(unsigned count) {
    static const signed char ones[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                         -1, -1, -1, -1, -1, -1, -1, -1};
    return plx_load_16(ones + 16 - count);
}

/* The next separator, or else `stop`. */
static inline const char *plx_find_separator(const char *at, const char *stop, char separator) {
    unsigned places;
    while (!(places = plx_places_of(plx_load_16(at), separator)) && stop - at > 16) at += 16;
    at += __builtin_ctz(places | 1u << 16);
    return at < stop ? at : stop;
}

/* The end of a minus, digits and a point that take at most 15 bytes; else NULL. The digits are
 * padded with zeros to 16, which gives an even number below 2^54. So both operands of the division
 * are exact, and it gives the nearest double (Clinger, 1990). */
static inline const char *plx_short_number(const char *at, char point, double *value) {
    static const double divisors[2][16] = {
        {1e16, 1e15, 1e14, 1e13, 1e12, 1e11, 1e10, 1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1},
        {-1e16, -1e15, -1e14, -1e13, -1e12, -1e11, -1e10, -1e9, -1e8, -1e7, -1e6, -1e5, -1e4, -1e3,
         -1e2, -1e1}};
    __m128i bytes = plx_load_16(at), zero = _mm_set1_epi8('0');
    unsigned is_negative = *at == '-', points = plx_places_of(bytes, point);
    unsigned others =
        (unsigned)_mm_movemask_epi8(_mm_adds_epu8(_mm_sub_epi8(bytes, zero), _mm_set1_epi8(118)));
    unsigned length = (unsigned)__builtin_ctz((others ^ points ^ is_negative) | 1u << 16);
    unsigned within = (1u << length) - 1;
    points &= within;
    if (length > 15 || (points & (points - 1)) || !(~others & within)) return NULL;
    unsigned n_whole = (unsigned)__builtin_ctz(points | (within + 1));
    /* The point is closed over, and a minus becomes a leading 0. */
    __m128i whole = plx_first_bytes(n_whole);
    __m128i fraction =
        _mm_andnot_si128(whole, _mm_srli_si128(_mm_and_si128(bytes, plx_first_bytes(length)), 1));
    __m128i x = _mm_subs_epu8(_mm_or_si128(_mm_and_si128(bytes, whole), fraction), zero);
    /* Neighbours are joined into pairs, fours and eights. */
    x = _mm_srli_epi16(_mm_mullo_epi16(x, _mm_set1_epi16(1 + (10 << 8))), 8);
    x = _mm_madd_epi16(x, _mm_set1_epi32(100 + (1 << 16)));
    x = _mm_madd_epi16(_mm_packs_epi32(x, x), _mm_set1_epi32(10000 + (1 << 16)));
    __m128d eights = _mm_cvtepi32_pd(x);
    *value = (eights[0] * 1e8 + eights[1]) / divisors[is_negative][n_whole];
    return at + length;
}

/* A word of up to 16 bytes, padded with zeros. */
static inline void plx_short_word(const char *at, size_t length, uint64_t word[static 2]) {
    _mm_storeu_si128((void *)word,
                     _mm_and_si128(plx_load_16(at), plx_first_bytes((unsigned)length)));
}
#else
static inline const char *plx_find_separator(const char *at, const char *stop, char separator) {
    while (at < stop && *at != separator) at++;
    return at;
}

static inline const char *plx_short_number(const char *at, char point, double *value) {
    (void)at, (void)point, (void)value;
    return NULL;
}

static inline void plx_short_word(const char *at, size_t length, uint64_t word[static 2]) {
    memcpy(memset(word, 0, 2 * sizeof *word), at, length);
}
#endif

#endif
