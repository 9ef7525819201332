#include "kernels/cpu/hopfield.h"

#include "math/vec.h"

static void add_rows(const float *const *rows, size_t count, float factor, size_t width,
                     float *fields) {
    for (; count; count -= PLX_ROWS_AT_ONCE, rows += PLX_ROWS_AT_ONCE) {
        const float *r[PLX_ROWS_AT_ONCE];
        PLX_UNROLL for (int i = 0; i < PLX_ROWS_AT_ONCE; i++) r[i] = rows[i];
        for (size_t t = 0; t < width; t += VF_LANES) {
            vf sum = vf_load(r[0] + t);
            PLX_UNROLL for (int i = 1; i < PLX_ROWS_AT_ONCE; i++) sum += vf_load(r[i] + t);
            vf_store(fields + t, vf_fma(sum, vf_set(factor), vf_load(fields + t)));
        }
    }
}

static void add_row(const float *row, float factor, size_t width, float *fields) {
    for (size_t t = 0; t < width; t += VF_LANES)
        vf_store(fields + t, vf_fma(vf_load(row + t), vf_set(factor), vf_load(fields + t)));
}

static void take_signs(const float *fields, size_t width, const uint64_t *old, uint64_t *next) {
    for (size_t t = 0; t < width;) {
        uint64_t above = 0, below = 0;
        for (size_t bit = 0; bit < 64 && t < width; bit += VF_LANES, t += VF_LANES) {
            above |= (uint64_t)vf_bits(vf_load(fields + t) > 0.0f) << bit;
            below |= (uint64_t)vf_bits(vf_load(fields + t) < 0.0f) << bit;
        }
        *next++ = above | (*old++ & ~below);
    }
}

static bool pack(const float *values, size_t count, uint64_t *bits) {
    vmask unknown = {0};
    size_t t = 0;
    for (; t + VF_LANES <= count; t += VF_LANES) {
        vf x = vf_load(values + t);
        uint64_t word = t % 64 ? bits[t / 64] : 0;
        bits[t / 64] = word | (uint64_t)vf_bits(x > 0.0f) << t % 64;
        unknown |= ~(vf_abs(x) > 0.0f);
    }
    bool is_whole = !vf_bits(unknown);
    for (; t < count; t++) {
        bits[t / 64] = (t % 64 ? bits[t / 64] : 0) | (uint64_t)(values[t] > 0) << t % 64;
        is_whole &= fabsf(values[t]) > 0;
    }
    return is_whole;
}

static void unpack(const uint64_t *bits, size_t count, float *values) {
    for (size_t t = 0; t < count; t += VF_LANES)
        vf_store_part(values + t, vf_choose(vf_mask((uint16_t)(bits[t / 64] >> t % 64)), 1, -1),
                      count - t < VF_LANES ? count - t : VF_LANES);
}

/* With the overlaps m_p = x_p . x, a Hebbian field is N h = the sum of m_p x_p, less P x. Each
 * factor is written as a few signed powers of two, which makes N h a sum of ballots 2^level y with
 * y = +-1. That is 2 T - C, where T counts the ballots for +1 and C all of them. Full adders count
 * T for a whole vector of units at once, a level at a time, and its digits are compared with C's as
 * they appear. It is exact, and takes about two logic operations for each ballot and vector. */
typedef uint64_t vwords __attribute__((vector_size(4 * VF_LANES), aligned(8)));
enum { WIDE = 2, VECTOR_WORDS = VF_LANES / 2 };
#define EACH_VECTOR PLX_UNROLL for (size_t v = 0; v < WIDE; v++)

PLX_INLINE vwords cast_ballot(plx_ballot ballot, size_t word) {
    return *(const vwords *)(ballot.state + word) ^ ballot.flip;
}

/* Adds a and b to *digit, and gives the carry. */
PLX_INLINE vwords add_two(vwords *digit, vwords a, vwords b) {
    vwords carry = (a & b) | (*digit & (a | b));
    *digit ^= a ^ b;
    return carry;
}

PLX_INLINE vbits count_bits(vwords words) {
    vbits x = (vbits)words;
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    x = (x + (x >> 4)) & 0x0f0f0f0f;
    x += x >> 8;
    return (x + (x >> 16)) & 0xff;
}

/* The overlaps, with a pattern in each lane. A tree of full adders (Harley and Seal) leaves one
 * word in 16 whose bits must be counted. */
static void find_overlaps(const plx_vote *job, const uint64_t *state) {
    size_t n_halves = 2 * job->n_words;
    for (size_t p = 0; p < job->n_patterns; p += VF_LANES) {
        const uint32_t *column = job->columns + p / 16 * 16 * n_halves + p % 16;
        vwords digits[4] = {{0}};
        vbits distance = {0};
        for (size_t h = 0; h < n_halves; h += 16) {
            vwords x[31];
            PLX_UNROLL for (size_t i = 0; i < 16; i++) {
                uint32_t half;
                memcpy(&half, (const char *)state + 4 * (h + i), sizeof half);
                vbits stored;
                memcpy(&stored, column + 16 * (h + i), sizeof stored);
                x[i] = (vwords)(stored ^ half);
            }
            PLX_UNROLL for (size_t i = 0; i < 15; i++) {
                size_t level = (i >= 8) + (i >= 12) + (i >= 14);
                x[16 + i] = add_two(&digits[level], x[2 * i], x[2 * i + 1]);
            }
            distance += count_bits(x[30]) << 4;
        }
        PLX_UNROLL for (int level = 0; level < 4; level++) distance += count_bits(digits[level])
                                                                       << level;
        vmask overlaps = (int32_t)job->n_units - 2 * (vmask)distance;
        memcpy(job->overlaps + p, &overlaps, sizeof overlaps);
    }
}

/* Returns C. The digits are the non-adjacent form, which has the fewest. */
static uint64_t write_ballots(const plx_vote *job, const uint64_t *old, size_t *counts) {
    uint64_t total = 0;
    size_t room = job->n_patterns + 1;
    for (size_t p = 0; p < room; p++) {
        bool is_own = p == job->n_patterns;
        int64_t factor = is_own ? -(int64_t)p : job->overlaps[p];
        const uint64_t *state = is_own ? old : job->patterns + p * job->n_words;
        uint64_t size = (uint64_t)(factor < 0 ? -factor : factor), sign = -(uint64_t)(factor < 0);
        uint64_t digits = (3 * size ^ size) >> 1, negative = digits & size >> 1;
        total += digits;
        for (; digits; digits &= digits - 1) {
            size_t level = (size_t)__builtin_ctzll(digits);
            job->ballots[level * room + counts[level]++] =
                (plx_ballot){state, sign ^ -(negative >> level & 1)};
        }
    }
    return total;
}

/* Sums one level's ballots and the carries into it, and leaves the carries out of it. */
PLX_INLINE size_t count_level(const plx_ballot *ballots, size_t n_ballots, size_t word,
                              vwords *carries, size_t n_carries, vwords digit[WIDE]) {
    size_t n_out = 0, i = 0;
    for (; i + 2 <= n_carries; i += 2, n_out++) EACH_VECTOR {
            carries[n_out * WIDE + v] =
                add_two(&digit[v], carries[i * WIDE + v], carries[(i + 1) * WIDE + v]);
        }
    if (i < n_carries || n_ballots % 2) {
        EACH_VECTOR {
            vwords carry = i < n_carries ? carries[i * WIDE + v] : (vwords){0};
            vwords odd =
                n_ballots % 2 ? cast_ballot(*ballots, word + v * VECTOR_WORDS) : (vwords){0};
            carries[n_out * WIDE + v] = add_two(&digit[v], carry, odd);
        }
        n_out++;
    }
    for (i = n_ballots % 2; i < n_ballots; i += 2, n_out++) {
        plx_ballot a = ballots[i], b = ballots[i + 1];
        EACH_VECTOR {
            size_t at = word + v * VECTOR_WORDS;
            carries[n_out * WIDE + v] = add_two(&digit[v], cast_ballot(a, at), cast_ballot(b, at));
        }
    }
    return n_out;
}

static void vote(const plx_vote *job, const uint64_t *old, uint64_t *next) {
    size_t counts[PLX_VOTE_LEVELS] = {0}, used = (job->n_units + 63) / 64;
    find_overlaps(job, old);
    uint64_t total = write_ballots(job, old, counts);
    for (size_t word = 0; word < used; word += WIDE * VECTOR_WORDS) {
        vwords wins[WIDE]; /* whether 2 T > C in the digits so far; a tie goes to the old state */
        EACH_VECTOR wins[v] = *(const vwords *)(old + word + v * VECTOR_WORDS) & ((total & 1) - 1);
        for (size_t level = 0, n_carries = 0; total >> level; level++) {
            vwords digit[WIDE] = {{0}};
            n_carries = count_level(job->ballots + level * (job->n_patterns + 1), counts[level],
                                    word, (vwords *)job->carries, n_carries, digit);
            bool must = total >> (level + 1) & 1;
            EACH_VECTOR wins[v] = must ? wins[v] & digit[v] : wins[v] | digit[v];
        }
        EACH_VECTOR *(vwords *)(next + word + v * VECTOR_WORDS) = wins[v];
    }
    if (job->n_units % 64) next[used - 1] &= ((uint64_t)1 << job->n_units % 64) - 1;
    memset(next + used, 0, (job->n_words - used) * sizeof *next);
}

const plx_hopfield_kernels PLX_ISA_NAME(plx_hopfield_kernels) = {.add_rows = add_rows,
                                                                 .add_row = add_row,
                                                                 .take_signs = take_signs,

                                                                 .vote = vote,
                                                                 .pack = pack,
                                                                 .unpack = unpack};
