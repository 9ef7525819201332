/* Runs an int8 program: bytes that are read once, in order. There is no floating point, no library
 * call and no sum that can overflow. The PLX_HAS_ macros leave out what a program does not use. */

enum { PLX_LINEAR, PLX_FLAG, PLX_CATEGORY, PLX_CURVE, PLX_CYCLE, PLX_NEXT_CELL = 128 };

/* A category or a flag that is on. About a deviation of a number, so their weights suit one step.
 */
enum { PLX_ON = 64 };

#ifdef __GNUC__
#define PLX_STEP static __attribute__((noinline, unused))
#else
#define PLX_STEP static
#endif

PLX_STEP uint16_t plx_u16(const uint8_t *p) {
    return (uint16_t)(PLX_BYTE(p) | (unsigned)PLX_BYTE(p + 1) << 8);
}

PLX_STEP int32_t plx_i32(const uint8_t *p) {
    return (int32_t)(PLX_BYTE(p) | (uint32_t)PLX_BYTE(p + 1) << 8 |
                     (uint32_t)PLX_BYTE(p + 2) << 16 | (uint32_t)PLX_BYTE(p + 3) << 24);
}

#if PLX_HAS_SOFTMAX || PLX_HAS_CYCLES
/* floor(a 2^extra / b), for b below 2^31. */
PLX_STEP uint32_t plx_divide(uint32_t a, uint32_t b, int extra) {
#if UINTPTR_MAX > UINT32_MAX
    return b ? (uint32_t)(((uint64_t)a << extra) / b) : 0;
#else
    uint32_t quotient = 0, rest = 0;
    for (int i = 32 + extra; i > 0; i--, a <<= 1) {
        rest = rest << 1 | a >> 31;
        quotient <<= 1;
        if (rest >= b) rest -= b, quotient++;
    }
    return quotient;
#endif
}
#endif

#if PLX_HAS_CURVES
/* n piecewise linear functions of x, on segments whose lengths are powers of two. */
PLX_STEP const uint8_t *plx_curve(const uint8_t *p, unsigned n, int32_t x, uint8_t *values) {
    int32_t low = plx_i32(p);
    const uint8_t *levels = p + 5, *last = levels + n + PLX_BYTE(p + 4) * (n + 1);
    unsigned share = 0; /* of 256 */
    if (x != INT32_MIN) {
        uint32_t rest = x > low ? (uint32_t)x - (uint32_t)low : 0;
        for (levels += n; levels < last; levels += n + 1) {
            unsigned shift = PLX_BYTE(levels + n);
            if (rest >> shift == 0) {
                share = (unsigned)(shift > 8 ? rest >> (shift - 8) : rest << (8 - shift));
                break;
            }
            rest -= (uint32_t)1 << shift;
        }
    }
    for (unsigned u = 0; u < n; u++) {
        unsigned next = share ? PLX_BYTE(levels + n + 1 + u) * share : 0;
        values[u] = (uint8_t)((PLX_BYTE(levels + u) * (256 - share) + next + 128) >> 8);
    }
    return last + n;
}
#endif

#if PLX_HAS_CYCLES
/* A date's place in its year, week or day, of 65536. */
PLX_STEP int32_t plx_phase(const uint8_t *p, int32_t x) {
    const int32_t limit = (int32_t)1 << 24;
    if (x == INT32_MIN) return x;
    uint32_t step = plx_u16(p), time = (uint32_t)(x < -limit ? -limit : x > limit ? limit : x);
    uint32_t steps = step > 1 ? plx_divide(time + (step << 20), step, 0) : time;
    return (int32_t)((steps * (uint32_t)plx_i32(p + 2) + (uint32_t)plx_i32(p + 6)) >> 16);
}
#endif

/* From a row to the first values. It returns where the layers start. */
PLX_STEP const uint8_t *plx_encode(const uint8_t *p, const int32_t *row, uint8_t *values) {
    const int32_t *end = row + plx_u16(p);
    uint8_t *next = values;
    for (p += 2; row < end;) {
        unsigned head = PLX_BYTE(p++), kind = head & 7;
        int32_t x = *row;
        row += head >> 7;
        if (kind == PLX_LINEAR) {
            int32_t low = plx_i32(p);
            uint32_t rest = x > low ? (uint32_t)x - (uint32_t)low : 0;
            uint32_t level = (rest >> 23 ? 0x7fffff : rest) << 8 >> PLX_BYTE(p + 4);
            *next++ = (uint8_t)(x == INT32_MIN ? PLX_BYTE(p + 5) : level > 255 ? 255 : level);
            p += 6;
        } else if (kind == PLX_FLAG) {
            *next++ = x == INT32_MIN ? PLX_ON : 0;
        } else if (kind == PLX_CATEGORY) {
            int32_t count = plx_u16(p);
            if (x == INT32_MIN) x = plx_u16(p + 2);
            for (int32_t u = 0; u < count; u++) *next++ = u == x ? PLX_ON : 0;
            p += 4;
        } else {
#if PLX_HAS_CYCLES
            if (kind == PLX_CYCLE) x = plx_phase(p, x), p += 10;
#endif
#if PLX_HAS_CURVES
            p = plx_curve(p, head >> 3 & 3, x, next);
            next += head >> 3 & 3;
#endif
        }
    }
    unsigned n_tables = plx_u16(p);
    for (p += 2; n_tables; n_tables--, p += 2 + 256) *next++ = PLX_BYTE(p + 2 + values[plx_u16(p)]);
    return p;
}

/* Four units at once. Most values are 0, as categories and ReLUs are. */
PLX_STEP const uint8_t *plx_add_products(const uint8_t *p, const uint8_t *x, const uint8_t *end,
                                         int32_t *sums) {
    int32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (; x != end; x++, p += 4) {
        int value = *x;
        if (!value) continue;
        a += value * (int8_t)PLX_BYTE(p);
        b += value * (int8_t)PLX_BYTE(p + 1);
        c += value * (int8_t)PLX_BYTE(p + 2);
        d += value * (int8_t)PLX_BYTE(p + 3);
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
    return p;
}

/* A layer reads the first values and one more run of them. The last layer writes the outputs. */
PLX_STEP const uint8_t *plx_layer(const uint8_t *p, uint8_t *values, int32_t *outputs) {
    const uint8_t *shared_end = values + plx_u16(p), *own = values + plx_u16(p + 2);
    const uint8_t *own_end = own + plx_u16(p + 4), *table = PLX_BYTE(p + 10) ? p + 11 : 0;
    unsigned to = plx_u16(p + 6), count = plx_u16(p + 8);
    int32_t sums[4];
    p += table ? 11 + 66 : 11;
    for (unsigned t = 0; t < count; t++, p += outputs ? 13 : 5) {
        if (t % 4 == 0) {
            sums[0] = sums[1] = sums[2] = sums[3] = 0;
            p = plx_add_products(plx_add_products(p, values, shared_end, sums), own, own_end, sums);
        }
        int32_t sum = sums[t % 4] + plx_i32(p), top = outputs ? plx_i32(p + 5) : table ? 2047 : 255;
        int32_t y = sum < 0 ? 0 : sum >> PLX_BYTE(p + 4);
        if (y > top) y = top;
#if PLX_HAS_TABLES
        if (table) {
            const uint8_t *knot = table + 2 * (y >> 6);
            y = (plx_u16(knot) * (64 - (y & 63)) + plx_u16(knot + 2) * (y & 63)) >>
                (outputs ? 6 : 13);
        }
#endif
        if (outputs)
            outputs[t] = y + plx_i32(p + 9);
        else
            values[to + t] = (uint8_t)y;
    }
    return p;
}

#if PLX_HAS_SOFTMAX
/* From logits, of which 2^bits make a factor of 2, to probabilities that sum to 2^20. */
PLX_STEP void plx_softmax(int32_t *x, unsigned count, unsigned bits) {
    unsigned best = 0, halvings = 0;
    uint32_t total = 0;
    for (unsigned k = 1; k < count; k++) best = x[k] > x[best] ? k : best;
    for (uint32_t k = 0, most = (uint32_t)x[best]; k < count; k++) {
        /* 2^-t is a cubic in the fraction of t. It goes into the high bits, above t's whole part.
         */
        uint32_t t = most - (uint32_t)x[k], whole = t >> bits > 20 ? 21 : t >> bits;
        uint32_t f = t << (12 - bits) & 4095;
        uint32_t power = 32768 - (f * (22661 - (f * (7573 - (f * 1295 >> 12)) >> 12)) >> 12);
        total += power << 5 >> whole;
        x[k] = (int32_t)(power << 5 | whole);
    }
    while (total >> halvings >> 21) halvings++;
    uint32_t factor = plx_divide(1, total >> halvings, 36), left = (uint32_t)1 << 20;
    for (unsigned k = 0; k < count; k++) {
        uint32_t p = ((uint32_t)x[k] >> 5) * factor >> (11 + halvings) >> (x[k] & 31);
        x[k] = (int32_t)(p + !p);
        left -= p + !p;
    }
    x[best] += (int32_t)left;
}
#endif

/* The program starts with the number of layers, of classes and of the logits' fractional bits. */
PLX_STEP void plx_run(const uint8_t *program, const int32_t *row, uint8_t *values,
                      int32_t *outputs) {
    const uint8_t *p = plx_encode(program + 5, row, values);
    for (unsigned n = plx_u16(program); n; n--) p = plx_layer(p, values, n == 1 ? outputs : 0);
#if PLX_HAS_SOFTMAX
    if (plx_u16(program + 2)) plx_softmax(outputs, plx_u16(program + 2), PLX_BYTE(program + 4));
#endif
}
